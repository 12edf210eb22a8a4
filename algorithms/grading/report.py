"""The verdict on an answer, and the same verdict in the formats of two autograders."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from algorithms.core.validation import Strict

Diagnosis = Literal[
    "missing",
    "wrong_shape",
    "not_finite",
    "not_centered",
    "standardized",
    "not_standardized",
    "ddof",
    "singular_values",
    "ascending_order",
    "eigenvector_rows",
    "sum_not_mean",
    "unweighted_between_scatter",
    "local_optimum",
    "not_converged",
    "centered",
    "new_mean",
    "per_cell_error",
    "scaled_error",
    "share_of_kept",
    "share_of_trace",
    "percentages",
    "whitened",
    "not_whitened",
    "variance_not_deviation",
    "negative_log_likelihood",
    "library_gamma",
    "unit_eigenvectors",
    "plain_pca",
    "reshape_not_transpose",
    "eigh_not_symmetric",
    "collapsed",
    "not_iterated",
    "wrong_step_count",
    "median_centers",
    "manhattan_distance",
    "fixed_weights",
    "weights_left_out",
    "hard_assignment",
    "diagonal_covariance",
    "fixed_covariances",
    "wrong_density",
    "stale_means",
    "covariance_over_all_rows",
    "no_posterior_covariance",
    "fixed_eta",
    "mixed_logarithms",
    "not_symmetrized",
    "not_normalized",
    "gradient_factor",
    "wrong_linkage",
    "noise_label",
]
DIAGNOSES: tuple[Diagnosis, ...] = get_args(Diagnosis)


class Check(Strict):
    field: str
    passed: bool
    credit: float | None = None
    """The share of the field's points that a failed field keeps, where `accept` gives one."""
    error: float | None = None
    """How far the field is from the nearest right answer; null where that has no meaning."""
    diagnosis: Diagnosis | None
    """The likely mistake. On a field that passed, one that the course accepts."""
    message: str
    """What to tell the student. It never holds a reference value."""


class GradescopeTest(Strict):
    name: str
    score: float
    max_score: float
    status: Literal["passed", "failed"]
    output: str


class Gradescope(Strict):
    score: float
    """In points."""
    tests: list[GradescopeTest]


class PrairieLearnTest(Strict):
    name: str
    points: float
    max_points: float
    message: str


class PrairieLearn(Strict):
    gradable: bool
    """False for a malformed answer, which then does not use up an attempt."""
    score: float
    """From 0 to 1."""
    tests: list[PrairieLearnTest]
    format_errors: list[str] | None = None


class Verdict(Strict):
    """The result of a check. The score and the two formats come only with `points`."""

    passed: bool
    checks: list[Check]
    score: float | None = None
    """The share of the points earned, from 0 to 1."""
    gradescope: Gradescope | None = None
    """Gradescope's results.json."""
    prairielearn: PrairieLearn | None = None
    """PrairieLearn's results.json."""


def report(
    checks: list[Check], points: Mapping[str, float] | None, format_errors: Sequence[str]
) -> dict[str, Any]:
    """A `Verdict` in plain JSON types."""
    passed = all(check.passed for check in checks)
    scored = {} if points is None else _scored(checks, points, format_errors)
    return Verdict(passed=passed, checks=checks, **scored).model_dump(exclude_unset=True)


def without_errors(verdict: Mapping[str, Any]) -> dict[str, Any]:
    """The verdict for a reader who may not learn the reference, as distances to it would tell."""
    checks = [
        {name: value for name, value in check.items() if name != "error"}
        for check in verdict["checks"]
    ]
    return {**verdict, "checks": checks}


def _scored(
    checks: list[Check], points: Mapping[str, float], format_errors: Sequence[str]
) -> dict[str, Any]:
    rows = [
        (check, points[check.field] * (check.credit or check.passed), points[check.field])
        for check in checks
    ]
    total = sum(earned for _, earned, _ in rows)
    share = total / sum(most for _, _, most in rows)
    gradescope = Gradescope(
        score=total,
        tests=[
            GradescopeTest(
                name=check.field,
                score=earned,
                max_score=most,
                status="passed" if check.passed else "failed",
                output=check.message,
            )
            for check, earned, most in rows
        ],
    )
    prairielearn = PrairieLearn(
        gradable=not format_errors,
        score=share,
        tests=[
            PrairieLearnTest(
                name=check.field, points=earned, max_points=most, message=check.message
            )
            for check, earned, most in rows
        ],
    )
    if format_errors:
        prairielearn = prairielearn.model_copy(update={"format_errors": list(format_errors)})
    return {"score": share, "gradescope": gradescope, "prairielearn": prairielearn}
