"""Sentinels left in a file give the exact answer, or a refusal that names their rows."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from algorithms import InputError, fit

LABELS = np.arange(150) % 3
ROWS = np.random.default_rng(0).normal(size=(150, 5)) * [1, 1.3, 1.6, 2, 0.7]
ROWS += 6 * np.eye(5)[LABELS]
PATTERNS = {
    "a row": ([2], slice(None), 1),
    "two different rows": ([2, 7], slice(None), np.random.default_rng(1).normal(size=(2, 5))),
    "three equal rows": ([0, 7, 8], slice(None), 1),
    "two cells of a row": ([2], slice(3, None), 1),
}
PRINCIPAL = ["pca", "dro", "drlv"]
FORMS = {
    "tall": lambda rows: rows,
    "wide": lambda rows: np.pad(rows, [(0, 0), (0, 200)]),
    "sparse": lambda rows: sparse.csr_array(np.pad(rows, [(0, 0), (0, 600)])),
}


def spoiled(pattern, far):
    rows, (chosen, columns, direction) = ROWS.copy(), PATTERNS[pattern]
    rows[chosen, columns] = far * direction
    return rows


def exact_scatter(rows):
    rows = np.vectorize(Fraction)(rows)
    centred = rows - rows.sum(axis=0) / len(rows)
    return centred.T @ centred


def assert_eigenvalues(values, matrix, metric, rtol):
    """Each is within `rtol` of its root of det(matrix − λ metric), by exact counts of the roots."""

    def count_above(value):
        rest, count = matrix - Fraction(value) * metric, 0
        while len(rest):
            count += rest[0, 0] > 0
            rest = rest[1:, 1:] - np.outer(rest[1:, 0], rest[0, 1:]) / rest[0, 0]
        return count

    for rank, value in enumerate(values):
        assert count_above(value * (1 + rtol)) <= rank < count_above(value * (1 - rtol))


def assert_exact_lda(rows, rtol):
    result = fit("lda", rows, LABELS, scaling="within")
    within = sum(exact_scatter(rows[label == LABELS]) for label in range(3))
    assert_eigenvalues(result["eigenvalues"], exact_scatter(rows) - within, within, rtol)
    placed = sum(np.cov(result["embedding"][label == LABELS].T) for label in range(3)) / 3
    assert_allclose(placed, np.eye(2), atol=rtol)
    assert not result.warnings


@pytest.mark.parametrize("far", [1e7, 1e9, 1e11])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_lda_is_exact_beside_far_rows(pattern, far):
    assert_exact_lda(spoiled(pattern, far), rtol=1e-15 * far)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("pattern", PATTERNS)
def test_pca_is_exact_beside_far_rows(pattern, form):
    rows = spoiled(pattern, 1e9)
    values = fit("pca", FORMS[form](rows), n_components=4)["singular_values"] ** 2
    assert_eigenvalues(values, exact_scatter(rows), np.eye(5, dtype=object), 1e-7)


@pytest.mark.parametrize("far", [1e14, 9.96921e36, -1e99])
def test_single_cells_may_be_any_size(far):
    rows = ROWS.copy()
    rows[2, 3] = rows[9, 1] = rows[10, 1] = far
    assert_exact_lda(rows, rtol=1e-12)
    result = fit("pca", rows, n_components=3)
    assert_eigenvalues(
        149 * result["spectrum"], exact_scatter(rows), np.eye(5, dtype=object), 1e-12
    )
    assert_allclose(result["embedding"].var(axis=0, ddof=1), result["eigenvalues"])
    assert_allclose(result["reconstruction_error_sum"], 149 * result["spectrum"][3:].sum())
    latent = fit("drlv", rows, n_components=3, iterations=200)
    assert_allclose(latent["eta"] ** 2, result["reconstruction_error"] / 2)
    assert not result.warnings


@pytest.mark.parametrize("far", [1e14, 9.96921e36])
@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("method", [*PRINCIPAL, "lda"])
def test_rows_that_round_the_others_away_are_named(method, pattern, far):
    first, *others = (row + 1 for row in PATTERNS[pattern][0])
    named = rf"Rows? {first} \(with \S+ in column \d\)" + "".join(f", {row}" for row in others)
    with pytest.raises(InputError, match=f"{named} lies? so far"):
        fit(method, spoiled(pattern, far), LABELS)


def test_preparing_by_pca_names_them_too():
    with pytest.raises(InputError, match=r"Row 3 .* lies so far"):
        fit("kmeans", spoiled("a row", 1e30), n_clusters=4, prepare={"pca": 3})


def test_an_embedding_that_they_drown_gets_no_fisher_criterion():
    scored = [
        fit("random_projection", spoiled("a row", far), LABELS, extras=["quality"])
        for far in (1e6, 1e30)
    ]
    assert ["embedding_fisher_criterion" in each for each in scored] == [True, False]


def test_kernel_pca_names_a_row_that_leaves_it_one_component():
    with pytest.raises(InputError, match=r"Row 3 .* lies so far"):
        fit("kernel_pca", spoiled("a row", 1e30))


def test_the_iterative_solver_is_exact_or_names_the_row():
    rows = sparse.random_array((1500, 1500), density=0.004, rng=0, format="lil")
    rows[4, :3] = 1e9
    expected = fit("pca", rows.tocsr(), n_components=3)["singular_values"]
    rows[4, :3] = 1e6
    assert_allclose(fit("pca", rows.tocsr(), n_components=3)["singular_values"][1:], expected[1:])
    rows[4, :3] = 1e30
    with pytest.raises(InputError, match=r"Row 5 \(with 1e\+30 in column 1\)"):
        fit("pca", rows.tocsr())


@pytest.mark.parametrize("copies", [2, 40])
def test_a_far_row_may_not_decide_the_shrinkage(copies):
    rows = np.tile(spoiled("a row", 1e9), copies)
    with pytest.raises(InputError, match=r"Row 3 .* cannot be shrunk"):
        fit("lda", rows, LABELS)
    assert fit("lda", rows, LABELS, shrinkage=0.5)["shrinkage"] == 0.5


@pytest.mark.parametrize("method", [*PRINCIPAL, "lda"])
def test_long_tails_in_dependent_columns_are_not_far_rows(method):
    powers = np.exp(4 * ROWS)
    shares, amounts = powers / powers.sum(axis=1, keepdims=True), np.exp(ROWS[:, :4])
    for rows in (shares, np.column_stack([amounts, amounts.sum(axis=1)])):
        result = fit(method, rows, LABELS, n_components=2 if method == "lda" else 4)
        assert result["embedding"].std(axis=0).min() > 0


@pytest.mark.parametrize("far", [1e9, 1e30])
def test_one_factor_explains_the_correlations_that_a_far_row_makes(far):
    result = fit("factor_analysis", spoiled("a row", far))
    assert_allclose(result["uniquenesses"], 0.005)
    assert_allclose(result["loadings"], [[np.sqrt(1 - 0.005 / 5), 0]] * 5)
