import os
import subprocess
import sys

import pytest

from algorithms.core.threads import available_cores


def python(*arguments, **env):
    command = [sys.executable, *arguments]
    ended = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@pytest.mark.slow
@pytest.mark.timeout(600)  # on a new machine it compiles every kernel
@pytest.mark.parametrize("width", ["wide", "narrow"])
def test_no_kernel_reads_or_writes_out_of_bounds(width):
    program = "tests.algorithms.numerics.exercise_kernels"
    python(
        "-m", program, width, NUMBA_BOUNDSCHECK="1", NUMBA_OPT="0"
    )  # unoptimised, to compile sooner


@pytest.mark.slow
def test_generic_code_has_one_width_and_no_cache_is_shared_between_widths():
    program = """
from algorithms.numerics import jit
print(jit.WIDE_SIMD, jit._cache_folder(jit.__name__))  # a module that names the width
"""
    generic = python("-c", program, NUMBA_CPU_NAME="generic").split()
    wide = python("-c", program, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="+avx512f").split()
    assert (generic[0], wide[0]) == ("False", "True")
    assert generic[1] != wide[1]


@pytest.mark.slow
@pytest.mark.skipif(available_cores() < 2, reason="one core compiles alone")
def test_a_second_process_compiles_the_last_modules_first(tmp_path):
    program = """
import sys
from algorithms.numerics.jit import is_cached
from algorithms.numerics.precompile import compiling_ahead
from tests.servers import until
first, last = (f"algorithms.methods.manifold.tsne.{name}_kernels" for name in ("pair", "mesh"))
assert not is_cached(last)
with compiling_ahead([first, last]):
    until(lambda: is_cached(last))
print(last in sys.modules)
"""
    assert python("-c", program, NUMBA_CACHE_DIR=str(tmp_path)) == "False\n"
