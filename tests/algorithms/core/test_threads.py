import os
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_blas_of_a_module_imported_during_a_run_is_held_to_one_thread():
    program = """
from threadpoolctl import threadpool_info
from algorithms.core.threads import using_threads
with using_threads():
    import scipy.linalg
    print({each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"})
"""
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", program], env=settings) == b"{1}\n"
