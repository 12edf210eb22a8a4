"""Rubrics, accepted mistakes, formats, and answers that are not what they should be."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import algorithms
from algorithms.grading.graders.catalog import GRADERS
from algorithms.grading.graders.gaussians import VARIANCE_FLOOR
from algorithms.grading.report import Verdict, without_errors
from algorithms.grading.verdict import graded_fields
from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import load, reference

IRIS, SPECIES = load("iris")
PCA = reference("pca", "iris")
POINTS = {"embedding": 3, "eigenvalues": 2}


def outcomes(verdict):
    return {each["field"]: (each["passed"], each["diagnosis"]) for each in verdict["checks"]}


def test_the_rubric_scores_its_own_fields_in_both_formats():
    answer = s.pca(IRIS, ddof=0) | {"components": "ignored"}

    verdict = PCA.check(answer, points=POINTS | {"mean": 1})

    right, wrong, absent = (check["message"] for check in verdict["checks"])
    assert outcomes(verdict) == {
        "embedding": (True, None),
        "eigenvalues": (False, "ddof"),
        "mean": (False, "missing"),
    }
    assert verdict["score"] == 0.5
    assert verdict["gradescope"] == {
        "score": 3,
        "tests": [
            {"name": "embedding", "score": 3, "max_score": 3, "status": "passed", "output": right},
            {
                "name": "eigenvalues",
                "score": 0,
                "max_score": 2,
                "status": "failed",
                "output": wrong,
            },
            {"name": "mean", "score": 0, "max_score": 1, "status": "failed", "output": absent},
        ],
    }
    assert verdict["prairielearn"] == {
        "gradable": True,
        "score": 0.5,
        "tests": [
            {"name": "embedding", "points": 3, "max_points": 3, "message": right},
            {"name": "eigenvalues", "points": 0, "max_points": 2, "message": wrong},
            {"name": "mean", "points": 0, "max_points": 1, "message": absent},
        ],
    }
    assert Verdict.model_validate(verdict).score == 0.5
    assert '"error"' not in json.dumps(without_errors(verdict))


def test_without_a_rubric_there_is_no_score():
    assert PCA.check(s.pca(IRIS)).keys() == {"passed", "checks"}


@pytest.mark.parametrize("answer", [{}, {"embeding": [[1]]}, {"x" * 10**5: 1}, None, [1], "text"])
@pytest.mark.parametrize("options", [{}, {"points": POINTS}])
def test_an_answer_with_nothing_to_grade_does_not_pass(answer, options):
    verdict = PCA.check(answer, **options)

    assert not verdict["passed"]
    assert not verdict.get("score")
    assert len(json.dumps(verdict)) < 2000


@pytest.mark.parametrize(
    ("value", "diagnosis"),
    [
        (None, "missing"),
        ([[1, 2], [3]], "wrong_shape"),
        ([1, [2]], "wrong_shape"),
        ([], "wrong_shape"),
        ("4.2", "wrong_shape"),
        ({"0": 1}, "wrong_shape"),
        (json.loads("[" * 200 + "]" * 200), "wrong_shape"),
        ([0.5] * 10**5, "wrong_shape"),
        (["4.2282", "0.2427"], "not_finite"),
        ([True, False], "not_finite"),
        ([1, None], "not_finite"),
        ([1, float("nan")], "not_finite"),
        ([1, float("-inf")], "not_finite"),
        ([1, 1e308], "not_finite"),
        ([1, 10**400], "not_finite"),
    ],
)
def test_a_malformed_field_is_a_format_error_and_spares_the_others(value, diagnosis):
    verdict = PCA.check(s.pca(IRIS) | {"eigenvalues": value}, points=POINTS)

    assert outcomes(verdict) == {"embedding": (True, None), "eigenvalues": (False, diagnosis)}
    assert verdict["prairielearn"]["gradable"] is False
    assert verdict["prairielearn"]["format_errors"] == [verdict["checks"][1]["message"]]


@given(
    st.dictionaries(
        st.sampled_from(list(graded_fields(PCA.run))),
        st.recursive(
            st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
            lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner),
        ),
    )
)
@pytest.mark.slow
def test_any_json_gets_a_plain_verdict(answer):
    verdict = PCA.check(answer, points=POINTS)

    assert json.loads(json.dumps(verdict, allow_nan=False)) == verdict
    assert not verdict["passed"]


@pytest.fixture(scope="module", params=GRADERS)
def solved(request):
    """A fit, and its graded fields."""
    method = algorithms.METHODS[request.param]
    fit = algorithms.fit(
        method.name,
        IRIS[::3],
        SPECIES[::3],
        extras=[
            each.extra for each in method.result_fields.values() if each.extra and not each.needs
        ],
        **method.example,
    )
    return fit, {name: fit[name] for name in graded_fields(fit.run) if name in fit}


@pytest.mark.slow
def test_a_result_passes_as_its_own_answer_whole_and_field_by_field(solved):
    fit, fields = solved

    assert fit.check(dict(fit))["passed"]
    assert [name for name in fields if not fit.check(s.only(fields, name))["passed"]] == []


@pytest.mark.parametrize(
    ("size", "noisy"),
    [(0, False), (1e-320, True), (1e-200, False), (-1, True), (1e12, False), (1e29, True)],
)
@pytest.mark.slow
def test_well_shaped_nonsense_fails_and_reveals_nothing(solved, size, noisy):
    (fit, fields), random = solved, np.random.default_rng(0)
    nonsense = {
        name: size * (random.uniform(0.1, 1, np.shape(value)) if noisy else np.ones_like(value))
        for name, value in fields.items()
        if value is not None and np.any(value)
    }
    for answer in (
        nonsense,
        *(fields | s.only(nonsense, name) for name in nonsense if np.ndim(nonsense[name])),
    ):
        verdict = fit.check(answer)

        json.dumps(verdict, allow_nan=False)
        assert not verdict["passed"]
        assert not any(re.search(r"\d\.\d", check["message"]) for check in verdict["checks"])


@pytest.mark.parametrize(
    ("options", "pointer", "listed"),
    [
        ({"points": {"embeding": 1}}, "/points/embeding", "embedding, components"),
        ({"tolerance": {"a/b": 0.1}}, "/tolerance/a~1b", "embedding, components"),
        ({"accept": ["ddof", "typo"]}, "/accept/1", "not_centered, standardized"),
        ({"accept": ["missing"]}, "/accept/0", "not_centered, standardized"),
        ({"accept": {"typo": 0.5}}, "/accept/typo", "not_centered, standardized"),
        ({"points": {}}, "/points", "more than 0"),
        ({"points": {"embedding": 0}}, "/points", "more than 0"),
    ],
)
def test_a_faulty_rubric_is_refused(options, pointer, listed):
    with pytest.raises(algorithms.InputError, match=listed) as refusal:
        PCA.check({}, **options)

    assert refusal.value.pointer == pointer


def test_accepted_mistakes_pass_but_only_if_all_are_accepted():
    answer = s.pca(s.standardized(IRIS), ddof=0, pick=[1, 0])
    answer = s.only(answer, "eigenvalues")

    def outcome(*accept):
        return outcomes(PCA.check(answer, accept=list(accept)))["eigenvalues"]

    assert outcome() == (False, "standardized")
    assert outcome("standardized") == (False, "ascending_order")
    assert outcome("standardized", "ascending_order", "ddof") == (True, "standardized")


def test_a_course_can_accept_other_conventions():
    answer = s.pca(IRIS, ddof=0)
    answer["reconstruction_error"] *= len(IRIS)

    assert PCA.check(answer, points=POINTS, accept=["ddof", "sum_not_mean"])["score"] == 1
    assert PCA.check(answer, accept=["ddof", "sum_not_mean"])["passed"]
    assert not PCA.check(answer, accept=["ddof"])["passed"]


@pytest.mark.parametrize(
    ("method", "solve", "fields"),
    [
        ("dro", s.dro, ("embedding", "A")),
        ("drlv", s.drlv, ("embedding", "A", "eta", "log_likelihood")),
        ("pca", s.pca, ("embedding", "components", "eigenvalues")),
    ],
)
def test_accepting_ddof_accepts_the_other_standardisation(method, solve, fields):
    answer = s.only(solve(s.standardized(IRIS, 0)), *fields)

    assert reference(method, "iris", standardize=True).check(answer, accept=["ddof"])["passed"]


def test_an_accepted_mistake_can_keep_a_share_of_the_points():
    verdict = PCA.check(s.pca(IRIS, ddof=0), points=POINTS, accept={"ddof": 0.25})

    assert outcomes(verdict) == {"embedding": (True, None), "eigenvalues": (False, "ddof")}
    assert verdict["checks"][1]["credit"] == 0.25
    assert "25%" in verdict["checks"][1]["message"]
    assert (verdict["gradescope"]["score"], verdict["prairielearn"]["score"]) == (3.5, 0.7)
    assert Verdict.model_validate(verdict).score == 0.7


@pytest.mark.parametrize(
    ("accept", "score"),
    [
        ({"standardized": 0.5, "ascending_order": 0.5}, 0.25),
        ({"standardized": 1, "ascending_order": 1}, 1),
        ({"standardized": 0, "ascending_order": 1}, 0),
        ({"standardized": 0.5}, 0),
    ],
)
def test_the_shares_of_several_mistakes_multiply(accept, score):
    answer = s.pca(s.standardized(IRIS), pick=[1, 0])

    assert PCA.check(answer, points={"components": 1}, accept=accept)["score"] == score


def test_rounding_is_forgiven_only_to_three_decimals_and_three_digits_and_by_default():
    def passes(task, decimals, **options):
        return task.check({"eigenvalues": task["eigenvalues"].round(decimals)}, **options)["passed"]

    small = algorithms.fit("pca", IRIS / 10)
    assert [passes(PCA, 3), passes(PCA, 2), passes(PCA, 3, tolerance=1e-5)] == [True, False, False]
    assert [passes(small, 4), passes(small, 3)] == [True, False]


def test_factor_analysis_after_the_library_scaler_passes_where_ddof_is_accepted():
    answer = s.factors(s.standardized(load("factors")[0], 0), with_likelihood=True)
    task = reference("factor_analysis", "factors", standardize=True)

    assert outcomes(task.check(answer))["log_likelihood"] == (False, "ddof")
    assert task.check(answer, accept=["ddof"])["passed"]


def test_accepting_poor_optima_does_not_accept_a_mixture_without_em():
    labels = s.sklearn_kmeans(IRIS, 3)["labels"]
    groups = [IRIS[labels == each] for each in range(3)]
    answer = {
        "means": [group.mean(axis=0) for group in groups],
        "covariances": [np.cov(group.T, ddof=0) for group in groups],
        "weights": np.bincount(labels) / len(labels),
    }
    task = reference("gmm", "iris", n_clusters=3)

    for part in (answer, {"labels": labels}, s.only(answer, "means")):
        assert not task.check(part, accept=["local_optimum"])["passed"]


def test_an_accepted_mistake_does_not_let_fields_disagree():
    answer = s.only(s.pca(IRIS), "components") | s.only(s.pca(s.standardized(IRIS)), "embedding")

    assert outcomes(PCA.check(answer, accept=["standardized"]))["embedding"] == (False, None)


def test_accepting_poor_optima_does_not_accept_any_labels():
    task = reference("kmeans", "iris", n_clusters=3)

    for labels in (0 * SPECIES, np.arange(150) % 3):
        assert not task.check({"labels": labels}, accept=["local_optimum", "not_converged"])[
            "passed"
        ]


def test_tolerance_is_a_share_of_the_largest_value_and_can_be_set_per_field():
    answer = {name: PCA[name] + 1e-3 * np.abs(PCA[name]).max() for name in ("eigenvalues", "mean")}

    assert [check["error"] for check in PCA.check(answer)["checks"]] == pytest.approx([1e-3] * 2)
    assert PCA.check(answer, tolerance=2e-3)["passed"]
    assert outcomes(PCA.check(answer, tolerance={"mean": 2e-3})) == {
        "eigenvalues": (False, None),
        "mean": (True, None),
    }


def test_an_optimum_within_the_tolerance_is_as_good():
    task, answer = reference("kmeans", "iris", n_clusters=3), s.lloyd(IRIS, IRIS[:3])

    assert answer["objective"] == pytest.approx(78.8557, abs=1e-4)
    assert task.check(answer)["passed"]
    assert outcomes(task.check(answer, tolerance=1e-6))["labels"] == (False, "local_optimum")


def test_labels_outside_the_rubric_back_an_objective_but_never_spoil_it():
    task = reference("kmeans", "digits", n_clusters=10, init="random", restarts=1)
    better, points = s.sklearn_kmeans(load("digits")[0], 10), {"objective": 1}

    assert better["objective"] < 0.999 * task["objective"]
    assert task.check(better, points=points)["passed"]
    assert not task.check(s.only(better, "objective"), points=points)["passed"]
    assert task.check({"objective": task["objective"], "labels": [0] * 500}, points=points)[
        "passed"
    ]


def test_means_whose_squares_would_overflow_fail():
    task = algorithms.fit("gmm", IRIS[:, 2:] * [1, 1e-130], n_clusters=2)

    (check,) = task.check({"means": [[1, 1e20], [5, 0]]})["checks"]

    assert not check["passed"]
    assert "too far" in check["message"]


def test_other_readings_pass_with_a_note():
    answer = {"components": PCA["components"].T, "embedding": IRIS @ PCA["components"].T}

    embedding, components = (check["message"] for check in PCA.check(answer)["checks"])

    assert "without centring" in embedding
    assert "columns" in components


def test_prepared_rows_are_graded_as_the_method_got_them():
    steps = {"rows": [10, 140], "sample": 80, "log1p": True, "standardize": True}
    fit = algorithms.fit("pca", IRIS, prepare=steps)
    logs = np.log1p(IRIS[fit["rows"]])
    answer = s.sklearn_pca(s.standardized(logs))
    rebuilt = answer["embedding"] @ answer["components"] * logs.std(0, ddof=1) + logs.mean(0)

    assert fit.check(answer | {"reconstruction": rebuilt})["passed"]


@pytest.mark.parametrize(
    ("method", "params"), [("pca", {}), ("dro", {}), ("drlv", {}), ("kmeans", {"n_clusters": 3})]
)
@pytest.mark.slow
def test_sparse_rows_are_graded_as_dense_ones(method, params):
    from scipy.sparse import csr_array

    task = algorithms.fit(method, csr_array(load("digits")[0]), **params)
    answer = dict(reference(method, "digits", **params))
    output = task.run.method.output.field

    assert task.check(s.only(answer, output))["passed"]
    assert not task.check({output: answer[output][::-1]})["passed"]


DEGENERATE = {
    "tiny": IRIS[::5] * 1e-80,
    "huge": IRIS[::5] * 1e80,
    "far": IRIS[::5] + 1e9,
    "constant column": np.column_stack([IRIS[::5], np.full(30, 0.1)]),
    "rank one": np.outer(IRIS[::5, 0], [1, 2, 3]),
    "three distinct rows": np.repeat(IRIS[::50], 10, axis=0),
}
# Elsewhere the method must choose a floor or a shrinkage, and the check is refused.
DECIDED = {
    ("gmm", "constant column"): ("labels", "means", "weights", "objective"),
    ("gmm", "three distinct rows"): ("labels", "means", "weights", "objective"),
    ("lda", "three distinct rows"): ("mean", "class_means"),
}


@pytest.mark.parametrize("data", DEGENERATE)
@pytest.mark.parametrize("method", ["pca", "dro", "drlv", "lda", "kernel_pca", "kmeans", "gmm"])
def test_a_result_on_degenerate_data_passes_as_its_own_answer(method, data):
    fit = algorithms.fit(
        method, DEGENERATE[data], SPECIES[::5], **algorithms.METHODS[method].example
    )

    answer = s.only(fit, *DECIDED.get((method, data), fit))

    assert [check for check in fit.check(answer)["checks"] if not check["passed"]] == []


def test_a_projection_shrunk_to_nothing_fails():
    verdict = reference("random_projection", "iris").check(s.projection(IRIS, 2, 0, scale=1e-9))

    assert outcomes(verdict) == {"embedding": (False, None), "components": (False, None)}


def test_the_graders_mixture_has_the_methods_floor():
    from algorithms.methods.clustering.mixture import FLOOR

    assert VARIANCE_FLOOR == FLOOR


@pytest.mark.slow
def test_grading_never_imports_numba():
    program = (
        "import sys, algorithms\n"
        "algorithms.fit('pca', [[0, 1], [1, 3], [2, 2]]).check({'eigenvalues': [1, 2]})\n"
        "sys.exit('numba' in sys.modules)"
    )

    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
