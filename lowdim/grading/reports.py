"""One submission's results for an autograder, and a class's as tables."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from algorithms.model.rows import Column
from lowdim.grading.submissions import QuestionResult

type SubmissionResults = Sequence[QuestionResult]

_HIDDEN = "This question's feedback is hidden."


def as_gradescope(results: SubmissionResults) -> dict[str, Any]:
    tests = [
        {
            "name": each.question.name,
            "score": each.points,
            "max_score": each.question.most_points,
            "status": "passed" if each.points >= each.question.most_points else "failed",
            "output": each.feedback,
            "output_format": "text",
            "visibility": "hidden" if each.question.hidden else "visible",
        }
        for each in results
    ]
    return {"score": total(results), "tests": tests}


def as_prairielearn(results: SubmissionResults) -> dict[str, Any]:
    """It has no hidden tests, so a hidden question shows its points alone."""
    tests = [
        {
            "name": each.question.name,
            "points": each.points,
            "max_points": each.question.most_points,
            "output": _HIDDEN if each.question.hidden else each.feedback,
        }
        for each in results
    ]
    most = sum(each.question.most_points for each in results)
    return {"gradable": True, "score": total(results) / most, "tests": tests}


FORMATS: dict[str, Callable[[SubmissionResults], dict[str, Any]]] = {
    "gradescope": as_gradescope,
    "prairielearn": as_prairielearn,
}


def total(results: SubmissionResults) -> float:
    return sum(each.points for each in results)


def scores_table(submissions: Mapping[str, SubmissionResults]) -> list[Column]:
    """A line for each submission, and a column for each question."""
    by_question = zip(*submissions.values(), strict=True)
    return [
        Column("submission", np.array(list(submissions), object)),
        *(
            Column(each[0].question.name, np.array([r.points for r in each], float))
            for each in by_question
        ),
        Column("total", np.array(list(map(total, submissions.values())), float)),
    ]


def mistakes_table(submissions: Mapping[str, SubmissionResults]) -> list[Column]:
    """A line for each cause of lost points on each question, the most common first."""
    made: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for name, results in submissions.items():
        for result in results:
            for cause, message in result.mistakes.items():
                made[result.question.name, cause].append((name, message))
    lines = [
        (question, cause, len(instances), *instances[0])
        for (question, cause), instances in sorted(made.items(), key=lambda each: -len(each[1]))
    ]
    titles = ("question", "diagnosis", "count", "example", "message")
    return [
        Column(title, np.array([line[i] for line in lines], object))
        for i, title in enumerate(titles)
    ]
