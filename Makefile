# `make serve` and `make test` set up whatever they need. Pass options on with ARGS="--port 9000".

PYTHON ?= $(shell scripts/find-python)
BIN := $(CURDIR)/.venv/bin
# Where scripts/ensure-program puts what it takes from conda-forge.
export PATH := $(PATH):$(CURDIR)/.tools/bin
# The service and the tests start many processes, which should not each compile the source again.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := "$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable
# In tests, the idle threads of BLAS and OpenMP would spin on the cores that other tests need.
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 "$(BIN)/pytest"

.PHONY: serve test test-quick lint bench survey pins redis chromium

serve: .venv/has-service redis
	@exec "$(BIN)/lowdim" serve $(ARGS)

# Three processes keep two cores busy, since many tests wait for a server.
test: .venv/has-test redis chromium
	$(PYTEST) --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

test-quick: .venv/has-test
	$(PYTEST) --numprocesses 2 -m "not slow" $(ARGS)

lint: .venv/has-test
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

# DATA names a folder of real data sets; without it the rows run on generated data.
bench: .venv/has-bench redis
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE LOWDIM_BENCH_DATA="$(DATA)" \
		"$(BIN)/python" -m benchmarks $(ARGS)

survey: .venv/has-test redis
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "$(BIN)/python" -m benchmarks.survey $(ARGS)

pins: .venv/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet uv
	"$(BIN)/uv" pip compile pyproject.toml --extra test --universal --upgrade \
		--python-version $$(cat .python-version) --no-header --no-annotate --quiet \
		--output-file constraints.txt

redis:
	@scripts/ensure-program redis

chromium:
	@scripts/ensure-program chromium

.venv/pyvenv.cfg:
	"$(PYTHON)" -m venv .venv || { rm -rf .venv; exit 1; }

.venv/has-service: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo "Installing lowdim and its pinned dependencies into .venv (about a minute)"
	@$(INSTALL) . && touch $@

.venv/has-test: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo "Installing lowdim and its test tools into .venv (a few minutes)"
	@$(INSTALL) '.[test]' && touch $@ .venv/has-service

.venv/has-bench: .venv/has-test
	@echo "Installing the benchmarks' peers into .venv"
	@$(INSTALL) '.[bench]' && touch $@
