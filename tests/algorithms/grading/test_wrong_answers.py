"""Wrong solutions, none of which may pass, with the diagnosis that each should get."""

import pytest

from algorithms.grading.report import DIAGNOSES
from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import load, reference
from tests.algorithms.grading.wrong import (
    clusterings,
    conventions,
    discriminant,
    latent,
    layouts,
    principal,
    updates,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

WRONG = [
    *principal.CASES,
    *latent.CASES,
    *discriminant.CASES,
    *clusterings.CASES,
    *layouts.CASES,
    *conventions.CASES,
    *updates.CASES,
]


@pytest.mark.parametrize(("method", "data", "params", "solve", "diagnosis", "fields"), WRONG)
@pytest.mark.slow
def test_a_wrong_solution_fails_with_its_cause(method, data, params, solve, diagnosis, fields):
    verdict = reference(method, data, **params).check(solve(*load(data)))

    found = {each["field"]: (each["passed"], each["diagnosis"]) for each in verdict["checks"]}
    assert s.only(found, *fields) == dict.fromkeys(fields, (False, diagnosis))
    assert not verdict["passed"]


def test_every_diagnosis_has_a_planted_mistake():
    assert {each.values[4] for each in WRONG} == {*DIAGNOSES, None} - {
        "new_mean"
    }  # see test_new_rows.py
