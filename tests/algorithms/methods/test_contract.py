"""What every method in the catalog promises."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from algorithms import METHODS, InputError, Stopped, fit

pytestmark = pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))


def blobs(n_rows=60, n_columns=4):
    random = np.random.default_rng(5)
    labels = np.arange(n_rows) % 3
    centres = random.normal(size=(3, n_columns)) * 6
    return centres[labels] + random.normal(size=(n_rows, n_columns)), labels


def fit_example(method, rows, labels, **options):
    return fit(method.name, rows, labels, **method.example, **options)


def assert_same_bytes(first, second):
    assert list(first) == list(second)
    for name in first:
        assert np.asarray(first[name]).tobytes() == np.asarray(second[name]).tobytes(), name


def test_the_result_holds_the_declared_fields_with_their_axes(method):
    solution = fit_example(method, *blobs(), extras=method.extras)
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
    tolerance = 0.05 if "kl_divergence" in solution else 1e-6
    assert np.abs(solution.transform(rows) - expected).max() <= tolerance * np.ptp(expected)


def test_the_reconstruction_error_is_that_of_the_reconstruction(method):
    rows, labels = blobs()
    solution = fit_example(
        method, rows, labels, prepare={"standardize": True}, extras=method.extras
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


def test_its_own_result_passes_the_check(method):
    solution = fit_example(method, *blobs())
    verdict = solution.check(dict(solution))
    assert verdict["passed"], verdict


def test_the_callback_can_stop_an_iterative_method(method):
    def stop(progress):
        raise Stopped

    if "costs" in method.result_fields:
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


@pytest.mark.parametrize("rows", DEGENERATE.values(), ids=list(DEGENERATE))
def test_degenerate_data_gives_a_finite_result_or_names_the_cause(method, rows):
    required = {"n_clusters": min(2, len(rows))} if method.output.kind == "clustering" else {}
    try:
        solution = fit(
            method.name, rows, np.arange(len(rows)) % 2, extras=method.extras, **required
        )
    except InputError as refusal:
        assert "range of floating-point" not in refusal.detail  # noqa: PT017  (either end is right)
    else:
        assert len(solution[method.output.field]) == len(rows)
        assert np.isfinite(solution[method.output.field]).all()


def test_numba_is_loaded_only_by_methods_that_declare_kernels(method):
    if not method.kernels:
        program = (
            "import sys, algorithms, numpy as np\n"
            "rows = np.random.default_rng(0).normal(size=(12, 4))\n"
            f"fit = algorithms.fit({method.name!r}, rows, [0, 1, 2] * 4, extras=['quality'])\n"
            "fit.check(dict(fit))\n"
            "sys.exit('numba' in sys.modules)"
        )
        assert subprocess.run([sys.executable, "-c", program]).returncode == 0
