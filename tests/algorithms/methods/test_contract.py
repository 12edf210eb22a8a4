"""What every method in the catalog promises."""

import io
import json
import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from algorithms import METHODS, InputError, Stopped, fit
from algorithms.model.file import dump_model, load_model
from algorithms.operations.catalog import operations_on
from algorithms.solution import as_data, operate
from service.results.encodings import as_json, as_npy
from service.results.field_tables import field_table
from service.results.table_formats import encode_columns


@pytest.fixture(params=METHODS)
def method(request):
    return METHODS[request.param]


def only_where(holds):
    chosen = {name: method for name, method in METHODS.items() if holds(method)}
    return pytest.mark.parametrize("method", chosen.values(), ids=list(chosen))


def blobs(n_rows=60, n_columns=4):
    random = np.random.default_rng(5)
    labels = np.arange(n_rows) % 3
    centres = random.normal(size=(3, n_columns)) * 6
    return centres[labels] + random.normal(size=(n_rows, n_columns)), labels


def fit_example(method, rows, labels, **options):
    return fit(method.name, rows, labels, **method.example, **options)


def usual_extras(method):
    """Those that need no particular parameters."""
    return [each.extra for each in method.result_fields.values() if each.extra and not each.needs]


def assert_same_bytes(first, second):
    assert list(first) == list(second)
    for name in first:
        assert np.asarray(first[name]).tobytes() == np.asarray(second[name]).tobytes(), name


def test_the_result_holds_the_declared_fields_with_their_axes(method):
    needed = dict(each.needs for each in method.fields if each.needs)
    solution = fit_example(method, *blobs(), extras=method.extras, **needed)
    declared, params = method.result_fields, solution.run.model.last.params
    assert {name for name, field in declared.items() if not field.optional} <= set(solution)
    lengths = {"row": 60, "column": 4, "class": 3}
    for name, value in solution.items():
        for axis, length in zip(declared[name].axes_for(params), np.shape(value), strict=True):
            assert lengths.setdefault(axis, length) == length, (name, axis)


def test_extras_come_only_on_request(method):
    declared = method.result_fields
    assert not [name for name in fit_example(method, *blobs()) if declared[name].extra]


def test_the_filled_in_parameters_give_the_same_result(method):
    first = fit_example(method, *blobs())
    assert_same_bytes(first, fit(method.name, *blobs(), **first.params))


def test_every_parameter_is_described(method):
    assert all(member.description for member in method.params.model_fields.values())


def test_an_unknown_parameter_is_refused_by_name(method):
    with pytest.raises(InputError, match="colour") as refusal:
        fit_example(method, *blobs(), colour=1)
    assert refusal.value.pointer == "/params/colour"


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_thread_count(method):
    rows, labels = blobs(700, 30)
    assert_same_bytes(*(fit_example(method, rows, labels, threads=count) for count in (1, 3)))


def test_the_input_is_left_as_it_was(method):
    rows, labels = blobs()
    rows.flags.writeable = False
    fit_example(method, rows, labels, prepare={"standardize": True})
    fit_example(method, rows, labels)
    assert np.array_equal(rows, blobs()[0])


def test_transforming_the_training_rows_gives_the_result_back(method):
    rows, labels = blobs()
    solution = fit_example(method, rows, labels, prepare={"standardize": True, "pca": 3})
    if method.transform is None:
        with pytest.raises(InputError, match="cannot transform"):
            solution.transform(rows)
        return
    expected = solution[method.output.field]
    if method.name == "neighbors":  # as a new row, each finds its own copy first
        expected = np.c_[np.arange(len(rows)), expected[:, :-1]]
    tolerance = 0.05 if "kl_divergence" in solution else 1e-6
    assert np.abs(solution.transform(rows) - expected).max() <= tolerance * np.ptp(expected)


def test_the_reconstruction_error_is_that_of_the_reconstruction(method):
    rows, labels = blobs()
    solution = fit_example(
        method, rows, labels, prepare={"standardize": True}, extras=usual_extras(method)
    )
    assert ("reconstruction_error" in solution) == (method.reconstruct is not None)
    if method.reconstruct:
        decoded = solution.reconstruct(solution["embedding"])
        np.testing.assert_allclose(decoded, solution["reconstruction"], atol=1e-9)
        assert solution["reconstruction_error_sum"] == pytest.approx(np.sum((rows - decoded) ** 2))
        assert solution["reconstruction_error"] * 60 == pytest.approx(np.sum((rows - decoded) ** 2))


def test_sparse_rows_give_what_dense_rows_give(method):
    rows, labels = blobs()
    rows[rows < 0] = 0
    dense, thin = (fit_example(method, each, labels) for each in (rows, sparse.csr_array(rows)))
    np.testing.assert_allclose(thin[method.output.field], dense[method.output.field], atol=1e-6)
    if method.transform:
        placed = thin.transform(sparse.csr_array(rows[:9] * 1.1))
        np.testing.assert_allclose(placed, dense.transform(rows[:9] * 1.1), atol=1e-6)


@only_where(lambda method: method.transform)
@pytest.mark.parametrize("steps", [{}, {"missing": "mean", "standardize": True, "pca": 3}])
def test_a_saved_or_pickled_model_gives_the_same_bytes(method, steps):
    rows, labels = blobs()
    solution, new = fit_example(method, rows, labels, prepare=steps), as_data(rows[:9] * 1.1)
    expected = operate(solution.run, "transform", new, None).fields
    saved = load_model(dump_model(solution.run.model))
    for model in (
        saved,
        pickle.loads(pickle.dumps(saved)),
        pickle.loads(pickle.dumps(solution)).run,
    ):
        assert_same_bytes(operate(model, "transform", new, None).fields, expected)


@only_where(lambda method: method.transform)
def test_nothing_that_the_caller_changes_later_changes_the_model(method):
    rows, labels = blobs()
    solution, new = fit_example(method, rows, labels), blobs()[0][:9] * 1.1
    for value in [rows, *solution.values()]:
        if isinstance(value, np.ndarray):
            value[...] = 0
    assert np.array_equal(solution.transform(new), fit_example(method, *blobs()).transform(new))


@pytest.mark.parametrize("n_columns", [4, 1200])
@pytest.mark.slow
def test_every_field_downloads_in_every_format(method, n_columns):
    # Matrices of columns by columns are as wide as any other, and only slow.
    extras = usual_extras(method) if n_columns == 4 else set(method.extras) & {"reconstruction"}
    solution = fit_example(method, *blobs(24, n_columns), extras=list(extras))
    for name, value in solution.items():
        assert json.loads(as_json(value)) == np.asarray(value).tolist()
        if value is not None:
            assert np.array_equal(np.load(io.BytesIO(as_npy(name, value))), value)
        table = pl.read_csv(encode_columns(field_table(solution.run, name), "csv"))
        assert table.height * table.width >= np.size(value), name
        if np.ndim(value) == 2:
            first = next(i for i, column in enumerate(table) if column.dtype.is_numeric())
            numbers = table.to_numpy()[:, first:]
            width = np.shape(value)[1]
            assert any(np.array_equal(numbers[:, i : i + width], value) for i in (0, 1)), name


@only_where(lambda method: "check" in operations_on(method))
def test_its_own_result_passes_the_check(method):
    solution = fit_example(method, *blobs())
    verdict = solution.check(dict(solution))
    assert verdict["passed"], verdict


@only_where(lambda method: "costs" in method.result_fields or method.kernels)
def test_the_callback_can_stop_an_iterative_method(method):
    def stop(progress):
        raise Stopped

    with pytest.raises(Stopped):
        fit_example(method, *blobs(), callback=stop)


DEGENERATE = {
    "one row": np.array([[1.0, 2.0, 3.0]]),
    "two rows": np.array([[1.0, 2.0, 3.0], [2.0, 2.0, 5.0]]),
    "one column": blobs(30, 1)[0],
    "equal rows": np.ones((20, 3)),
    "zeros": np.zeros((20, 3)),
    "a constant column": np.c_[blobs(30)[0], np.full(30, 0.1)],
    "a repeated column": np.repeat(blobs(30, 2)[0], 2, axis=1),
    "two distinct rows": np.tile([[0.0, 1.0, 2.0], [5.0, 3.0, 2.0]], (10, 1)),
    "more columns than rows": blobs(9, 40)[0],
    "huge": blobs(30)[0] * 1e90,
    "tiny": blobs(30)[0] * 1e-90,
}


_TOO_SMALL_FOR_A_MAP = dict.fromkeys(["umap", "tsne", "sne"], "at least 3 rows")
_ALL_EQUAL = dict.fromkeys(
    [
        *("drlv", "lda", "factor_analysis", "kernel_pca", "mds", "umap", "tsne", "sne"),
        *("leiden", "hdbscan", "neighbors"),
    ],
    "rows are equal",
) | {"gmm": "distinct rows"}
REFUSALS = {
    "one row": {
        "pca": "ddof",
        "drlv": "1 × 3",
        "lda": "at least 2 classes",
        "factor_analysis": "1 × 3",
        "leiden": "one row",
        "neighbors": "0 other",
        **dict.fromkeys(["kernel_pca", "mds", "hdbscan", "hierarchical"], "at least 2"),
        **_TOO_SMALL_FOR_A_MAP,
    },
    "two rows": {"lda": "only one row", **_TOO_SMALL_FOR_A_MAP},
    "one column": {"drlv": "30 × 1"},
    "equal rows": _ALL_EQUAL,
    "zeros": _ALL_EQUAL,
}
"""The only pairs of data and method that may be refused, each with words of the cause."""


@pytest.mark.parametrize("case", DEGENERATE)
@pytest.mark.slow
def test_degenerate_data_gives_a_finite_result_or_names_the_cause(method, case):
    rows = DEGENERATE[case]
    required = {"n_clusters": min(2, len(rows))} if "n_clusters" in method.example else {}
    arguments = (method.name, rows, np.arange(len(rows)) % 2)
    if cause := REFUSALS.get(case, {}).get(method.name):
        with pytest.raises(InputError, match=cause):
            fit(*arguments, extras=usual_extras(method), **required)
    else:
        output = fit(*arguments, extras=usual_extras(method), **required)[method.output.field]
        assert len(output) == len(rows)
        assert np.isfinite(output).all()


@pytest.mark.slow
def test_numba_is_loaded_only_by_methods_that_declare_kernels():
    program = """
import sys, algorithms, numpy as np
from algorithms.operations.catalog import operations_on
rows = np.random.default_rng(0).normal(size=(12, 4))
for name, method in algorithms.METHODS.items():
    if not method.kernels or name == "kernel_pca":  # whose kernel is for many rows
        fit = algorithms.fit(name, rows, [0, 1, 2] * 4, extras=method.extras, **method.example)
        if "check" in operations_on(method):
            fit.check(dict(fit))
        assert "numba" not in sys.modules, name
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
