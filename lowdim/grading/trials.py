"""Sound solutions and known mistakes, worked out on a question's own data for a dry run."""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from algorithms.data.dataset import Dataset
from algorithms.grading import mistakes
from algorithms.grading.graders.catalog import ITERATIONS
from algorithms.grading.graders.discriminant import with_unweighted_scatter
from algorithms.grading.graders.drlv import DrlvSteps
from algorithms.grading.graders.mixture_steps import EARLY_STOP, MixtureSteps
from algorithms.grading.iteration import Iteration, Parameters, Schedule, is_finite
from algorithms.grading.mistakes import Mistake
from algorithms.methods.method import job_metric
from algorithms.model.run import Inputs
from algorithms.operations.catalog import perform
from algorithms.operations.fit import FitSpec
from algorithms.preparation.steps import Prepare
from lowdim.grading.assignment import Task

_SOLUTIONS, _RESTARTS, _BROKEN_RESTARTS, _STEPS = 5, 10, 3, 200
_USUAL_RIDGE = 1e-6
_SWAYED_BY_UNITS = ("pca", "dro", "drlv", "kernel_pca", "mds", "kmeans", "hdbscan", "hierarchical")
_GIVE_INIT = "Give params.init and a few max_iterations, which have one right answer."
_MORE_FIELDS = "Give points to more fields, or use data on which it matters."


class TrialSolution(NamedTuple):
    description: str
    answer: Mapping[str, Any]
    remedy: str
    """What to change if it is graded wrongly."""
    is_sound: bool = False
    diagnosis: str | None = None
    """The mistake's name, by which a course may have accepted it."""


def trials(task: Task) -> Iterator[TrialSolution]:
    case, method = task.case, task.reference.method
    if make := ITERATIONS.get(method.name):
        iteration = make(case, case.spaces[0])
        if schedule := iteration.given_schedule:
            yield from _from_given_start(iteration, schedule)
        elif isinstance(iteration, DrlvSteps):
            yield from _from_usual_starts(iteration)
        else:
            yield from _from_random_starts(iteration)
    if method.result_fields[method.output.field].up_to == "quality":
        yield from _by_quality(task)
    else:
        yield from _by_preparation(task)


def _wrong(
    mistake: Mistake, answer: Mapping[str, Any], remedy: str, how: str = ""
) -> TrialSolution:
    return TrialSolution(mistake.diagnosis + how, answer, remedy, diagnosis=mistake.diagnosis)


def _from_given_start(iteration: Iteration, schedule: Schedule) -> Iterator[TrialSolution]:
    [start], steps = schedule.starts.values(), schedule.steps[-1]
    random = iteration.case.context.random("dry run")
    for _ in range(_SOLUTIONS):
        nudged = {
            n: each * (1 + 1e-9 * random.normal(size=each.shape)) for n, each in start.items()
        }
        answer = iteration.fields(iteration.walk(nudged, iteration.step, steps)[-1])
        remedy = "Choose another init: from this one, rounding or a tie decides the result."
        yield TrialSolution("the task's steps, rounded differently", answer, remedy, is_sound=True)
    if isinstance(iteration, MixtureSteps):
        path = iteration.walk(
            start, lambda each: iteration.with_ridge(iteration.step(each), _USUAL_RIDGE), steps
        )
        remedy = "Widen tolerance, or rescale the data so that its variances are near 1."
        yield TrialSolution(
            "EM that adds 1e-6 to each variance", iteration.fields(path[-1]), remedy, is_sound=True
        )
    remedy = "Take fewer steps, start farther from the optimum, or give points to more fields."
    last = range(steps, steps + 1)
    for replay in iteration.wrong_replays(schedule._replace(steps=last)):
        # Taking the previous means is harmless once the iteration has settled.
        is_harmless = replay.mistake is mistakes.STALE_MEANS and iteration.case["converged"]
        if replay.mistake and is_finite(replay.parameters) and not is_harmless:
            yield _wrong(replay.mistake, iteration.fields(replay.parameters), remedy)


def _from_usual_starts(iteration: DrlvSteps) -> Iterator[TrialSolution]:
    starts, steps = iteration.usual_schedule
    remedy = "Give params.init, with an eta far from the optimum, and a few iterations."
    for name, start in starts.items():
        answer = iteration.fields(iteration.path(name, start, None, steps[-1])[-1])
        yield TrialSolution(f"EM from {name}", answer, remedy, is_sound=True)
    for name in list(starts)[:2]:
        for replay in iteration.wrong_replays(Schedule({name: starts[name]}, steps[-1:])):
            assert replay.mistake
            yield _wrong(
                replay.mistake, iteration.fields(replay.parameters), remedy, f", from {name}"
            )


def _from_random_starts(iteration: Iteration) -> Iterator[TrialSolution]:
    random = iteration.case.context.random("dry run")

    def cost(parameters: Parameters) -> float:
        fields = iteration.fields(parameters)
        value = -fields["log_likelihood"] if "log_likelihood" in fields else fields["objective"]
        return float(np.nan_to_num(value, nan=np.inf))

    def paths(mistake: Mistake | None, count: int) -> list[list[Parameters]]:
        starts = [iteration.random_start(random) for _ in range(count)]
        return [
            iteration.walk(s, lambda each: iteration.step(each, mistake), _STEPS) for s in starts
        ]

    def stopped_early(path: list[Parameters]) -> Parameters:
        changes = (abs(after - before) for before, after in pairwise(map(cost, path)))
        least = EARLY_STOP * iteration.case.n_rows
        return next(
            (each for each, change in zip(path[1:], changes, strict=False) if change < least),
            path[-1],
        )

    for _ in range(_SOLUTIONS):
        best = min((path[-1] for path in paths(None, _RESTARTS)), key=cost)
        yield TrialSolution(
            "the best of ten random starts", iteration.fields(best), _GIVE_INIT, is_sound=True
        )
    endings: dict[str, Callable[[list[Parameters]], Parameters]] = {"": lambda path: path[-1]}
    if isinstance(iteration, MixtureSteps):
        endings[", stopped early"] = stopped_early
    for mistake in iteration.wrong_updates:
        broken = paths(mistake, _BROKEN_RESTARTS)
        for how, end in endings.items():
            if is_finite(best := min(map(end, broken), key=cost)):
                yield _wrong(mistake, iteration.fields(best), _GIVE_INIT, how)


def _by_preparation(task: Task) -> Iterator[TrialSolution]:
    """Other ways to centre and scale the rows, and the mistakes of particular methods."""
    case, name = task.case, task.reference.method.name
    steps = task.reference.model.last.options.prepare
    variant = getattr(case.params, "variant", None)
    accept_ddof = 'Accept "ddof", or state the divisor in the task.'
    library = "standardising with n, as np.std and StandardScaler do"
    if steps.standardize:
        yield TrialSolution(library, case.spaces[1].fit(), accept_ddof, is_sound=True)
    elif variant == "normalized":
        yield TrialSolution(library, case.spaces[0].fit(ddof=0), accept_ddof, is_sound=True)
    if name == "kernel_pca" and case.params.kernel != "linear" and not case.states("gamma"):
        answer = case.spaces[0].fit(gamma=1 / case.spaces[0].matrix.shape[1])
        yield TrialSolution(
            "scikit-learn's default gamma", answer, "Give params.gamma.", is_sound=True
        )

    if variant == "normalized":
        yield _wrong(mistakes.NOT_STANDARDIZED, _refit(task, variant="demeaned"), _MORE_FIELDS)
    elif name in _SWAYED_BY_UNITS and job_metric(case.params, case.in_units) == "euclidean":
        slip = mistakes.NOT_STANDARDIZED if steps.standardize else mistakes.STANDARDIZED
        toggled = Prepare(standardize=not steps.standardize, pca=steps.pca)
        yield _wrong(slip, _refit(task, steps=toggled), _MORE_FIELDS)
    off_centre = "Use data whose mean is far from zero."
    if variant == "buggy":
        yield _wrong(mistakes.CENTERED, _refit(task, variant="demeaned"), off_centre)
    elif variant == "demeaned" and not (steps.standardize or steps.pca):
        yield _wrong(mistakes.NOT_CENTERED, _refit(task, variant="buggy"), off_centre)
    if name == "dro":
        plain = _refit(task, "pca")
        answer = {
            **case.reference.fields,
            "embedding": plain["embedding"],
            "A": plain["components"].T,
        }
        yield _wrong(mistakes.PLAIN_PCA, answer, "Give points to embedding or A.")
    if name == "lda" and len(case["classes"]) > 2:
        answer = with_unweighted_scatter(case)
        remedy = "Use classes of unequal sizes, or give points to eigenvalues."
        yield _wrong(mistakes.UNWEIGHTED_BETWEEN_SCATTER, answer, remedy)


def _by_quality(task: Task) -> Iterator[TrialSolution]:
    case, known = task.case, task.reference.fields
    for seed in range(1, 3):
        answer = _refit(task, seed=seed)
        yield TrialSolution(
            "a run from another seed", answer, "Widen the field's tolerance.", is_sound=True
        )
    if "embedding" in task.question.points and getattr(case.params, "iterations", None) != 0:
        plain = _refit(task, "pca")
        scale = known["embedding"].std() / plain["embedding"].std()
        noise = case.context.random("dry run").normal(size=known["embedding"].shape)
        embedding = scale * plain["embedding"] + 0.01 * known["embedding"].std() * noise
        remedy = "Use data that PCA maps badly, such as digits, or give points to more fields."
        yield TrialSolution(
            "PCA's scores with a little noise", {**known, **plain, "embedding": embedding}, remedy
        )
    for name in task.question.points:
        if isinstance(known.get(name), float):
            remedy = "Give points to the field that it is measured on, too."
            yield TrialSolution(f"an invented {name}", {**known, name: 1.3 * known[name]}, remedy)


def _refit(
    task: Task,
    method: str | None = None,
    steps: Prepare | None = None,
    seed: int = 0,
    **changes: Any,
) -> Mapping[str, Any]:
    """The result on the rows that students are given, by other means."""
    options = task.reference.model.last.options
    steps = steps or Prepare(standardize=options.prepare.standardize, pca=options.prepare.pca)
    spec = options.as_type(FitSpec, prepare=steps, seed=seed, params=task.question.params | changes)
    if method:
        width = {"n_components": task.reference.fields["embedding"].shape[1]}
        spec = spec.as_type(FitSpec, method=method, params=width, extras=["reconstruction"])
    return perform(spec, Inputs(Dataset(task.case.in_units))).fields
