"""Grading submissions: every question of each, several submissions at a time."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from algorithms.core.threads import thread_count, using_threads
from lowdim.grading.assignment import Assignment, Question, Task
from lowdim.grading.calls import CallError, StudentProcess

_UNEXPLAINED = "unexplained"
_log = logging.getLogger(__name__)


class QuestionResult(NamedTuple):
    question: Question
    points: float
    feedback: str
    mistakes: dict[str, str]
    """Each cause of lost points, with a message that it gave."""


def grade_submissions(
    assignment: Assignment, tasks: Sequence[Task], folders: Sequence[Path], user: str | None = None
) -> Iterator[list[QuestionResult]]:
    """The results of each submission, in the folders' order.

    Args:
        assignment: Holds the limits on students' code.
        tasks: Its questions.
        folders: One for each submission.
        user: The account to run students' code as; by default, this process's.
    """
    idle: SimpleQueue[StudentProcess] = SimpleQueue()

    def grade_one(folder: Path) -> list[QuestionResult]:
        caller = idle.get()
        try:
            with using_threads(1):
                return [_grade_question(caller, task, folder) for task in tasks]
        finally:
            idle.put(caller)

    with ExitStack() as stack:
        count = min(thread_count(), len(folders))
        for _ in range(count):
            idle.put(stack.enter_context(StudentProcess(assignment, user)))
        pool = ThreadPoolExecutor(count)
        stack.callback(pool.shutdown, cancel_futures=True)
        yield from pool.map(grade_one, folders)


def _grade_question(caller: StudentProcess, task: Task, folder: Path) -> QuestionResult:
    try:
        return _from_verdict(task.question, task.check(caller.answer(task, folder)))
    except CallError as error:
        cause, message = error.cause, error.message
    except Exception:  # one submission must not cost the class its results
        _log.exception("Question %r of %s could not be graded.", task.question.name, folder)
        cause, message = "not_graded", "This could not be graded. Please tell the course's staff."
    return QuestionResult(task.question, 0.0, message, {cause: message})


def _from_verdict(question: Question, verdict: dict[str, Any]) -> QuestionResult:
    lines = [
        f"{test['name']} ({test['score']:g}/{test['max_score']:g}): {test['output']}"
        for test in verdict["gradescope"]["tests"]
    ]
    failed = [check for check in verdict["checks"] if not check["passed"]]
    # A field without a cause most often fails because of one that has.
    named = {check["diagnosis"]: check["message"] for check in failed if check["diagnosis"]}
    mistakes = named if named or not failed else {_UNEXPLAINED: failed[0]["message"]}
    return QuestionResult(question, verdict["gradescope"]["score"], "\n".join(lines), mistakes)
