"""Grading DRLV: exactly from a given start, and otherwise by A's subspace and by η.

EM corrects the lengths of A's columns very slowly, so from a free start they say little, and nor
does the likelihood.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading import mistakes, reconstruction
from algorithms.grading.alignment import ends_in_tie, nearest_orthonormal
from algorithms.grading.bases import Factorisation
from algorithms.grading.case import Case
from algorithms.grading.distance import distance
from algorithms.grading.graders.factor_models import FactorModel
from algorithms.grading.graders.latent import LatentModels
from algorithms.grading.iteration import Iteration, Parameters, Replay, Schedule
from algorithms.grading.marks import Given, Mark, Marks, Theory, count_fitting
from algorithms.grading.mistakes import Mistake

# What a sound run's subspace may lose in a row's log-likelihood.
_SUBSPACE_SLACK = 0.002
# η may be this share as far from the optimum as DRO's is. A wrong update moves it a little too.
_NEARER = 0.9
# A value is taken for η² only if its root is this near the optimum.
_SQUARED_SLACK = 0.01
_NO_NEARER = (
    "This is no nearer the likeliest η than the η that DRO's error gives. Check its update in the "
    "M step."
)


def theories(case: Case) -> list[Theory]:
    right, *wrong = (DrlvSteps(case, space) for space in case.spaces)
    start, count = case.params.init, case.params.n_components
    if start and start.A is None and ends_in_tie(right.models.spectrum[: count + 1], count):
        case.refuse(
            ["A", "embedding", "reconstruction"],
            "equal eigenvalues leave DRO a choice of starts",
            "Give init.A too",
        )
    return [Theory(each.space.mistakes, each.mark) for each in (right, *wrong)]


class _Models(LatentModels):
    """Judges an answer whose start is not known."""

    LOADINGS, NOISE, CENTRE = "A", "eta", "b"

    @property
    def scale(self) -> Floats:
        return np.ones(len(self.case["b"]))

    def judge_loadings(
        self, name: str, loadings: Floats, noise: Floats | None = None
    ) -> tuple[Mark, FactorModel]:
        model = self.with_best_noise(loadings, noise)
        mark = self.case.within(name, self.loss(self.polished(model)), _SUBSPACE_SLACK)
        if np.linalg.matrix_rank(loadings) < np.linalg.matrix_rank(self.best.loadings):
            return Mark(False, mark.error, "Some column is zero, or repeats the others."), model
        if mark.fits and self.has_spectrum(name, loadings, 1.0, self.best.loadings):
            mark = mark.given_that(mistakes.PLAIN_PCA)
        return mark, model

    def judge_codes(self, codes: Floats) -> tuple[Mark, FactorModel]:
        mark, model = super().judge_codes(codes)
        known, root = self.best.rows.times(self.best.encoder), np.sqrt(len(codes))
        spectra = {mistakes.NOT_ITERATED: root, mistakes.PLAIN_PCA: self.spectrum[: codes.shape[1]]}
        slips = [
            m for m, each in spectra.items() if self.has_spectrum("embedding", codes, each, known)
        ]
        return mark.given_that(*slips[:1]), model

    def has_spectrum(
        self, name: str, value: Floats, spectrum: Floats | float, known: Floats
    ) -> bool:
        """Whether the value has these singular values, and the reference's clearly has not."""
        own, right = (distance(np.linalg.svdvals(each), spectrum) for each in (value, known))
        return own <= self.case.tolerance(name) < right / 10

    def mark_noise(self, value: Floats, beside: FactorModel | None) -> Mark:
        if not value > 0:
            return Mark(False, remark="eta must be above zero.")
        n_columns, count = self.best.loadings.shape

        def gap(variance: Any, optimum: float = self.leftover / (n_columns - count)) -> float:
            return abs(float(np.log(max(variance, self.floor) / max(optimum, self.floor)))) / 2

        allowed = max(_NEARER * gap(self.leftover / n_columns), 1.01 * gap(self.best.noise[0]))
        mark = self.case.within("eta", gap(value**2), allowed)
        squared = self.case.within("eta", gap(value), min(allowed, _SQUARED_SLACK))
        return replace(mark, remark="" if mark.fits else _NO_NEARER).or_else(
            [squared.given_that(mistakes.VARIANCE_NOT_DEVIATION)]
        )

    @cached_property
    def factorisation(self) -> Factorisation:
        return Factorisation(self.space, self.case.params.n_components)

    @property
    def spectrum(self) -> Floats:
        """The centred rows' leading singular values."""
        return self.space.remembered("spectrum", lambda: self.factorisation.axes.kept)

    @cached_property
    def leftover(self) -> float:
        """DRO's squared error per row."""
        explained = np.square(self.spectrum[: self.case.params.n_components]).sum()
        return max(float(self.space.matrix.moments.squares.sum() - explained), 0) / self.case.n_rows

    @property
    def dro_decoder(self) -> Floats:
        def compute() -> Floats:
            axes, count = self.factorisation.axes, self.case.params.n_components
            return np.asarray(axes.components[:count].T * axes.kept[:count] / self.case.n_rows**0.5)

        return self.space.remembered("dro decoder", compute)


class DrlvSteps(Iteration):
    PARAMETERS = ("A", "eta")

    def mark(self, given: Given) -> Marks:
        if schedule := self.given_schedule:
            return self.mark_from_given_start(given, schedule)
        replayed = self.best_marks(given, self.right_replays(self.usual_schedule))
        if count_fitting(replayed) == len(given):
            return replayed
        if self.space.mistakes and mistakes.DDOF not in self.space.mistakes:
            # The allowances of a free start are too wide to tell a mistake by.
            return replayed if given.keys() & {"A", "embedding"} else {}
        named = self.explained(given, replayed, self.wrong_replays(self.usual_schedule))
        return self.models.mark(given) | {
            name: mark for name, mark in named.items() if mark.fits and not replayed[name].fits
        }

    @cached_property
    def models(self) -> _Models:
        return _Models(self.case, self.space)

    @property
    def wrong_updates(self) -> Sequence[Mistake]:
        return (
            mistakes.NO_POSTERIOR_COVARIANCE,
            mistakes.NO_POSTERIOR_COVARIANCE_IN_ETA,
            mistakes.FIXED_ETA,
        )

    @property
    def given_schedule(self) -> Schedule | None:
        if (start := self.case.params.init) is None:
            return None
        usual = self.usual_schedule
        given = {name: np.array(value) for name, value in start if value is not None}
        return Schedule({"given": {**next(iter(usual.starts.values())), **given}}, usual.steps)

    @cached_property
    def usual_schedule(self) -> Schedule:
        """DRO's A, with each η that programs make of the instruction to start from DRO's error."""
        error, n_columns = max(self.models.leftover, self.models.floor), len(self.case["b"])
        errors = {
            "per cell": error / n_columns,
            "per row": error,
            "in all": error * self.case.n_rows,
        }
        etas = {f"η² = DRO's error {how}": np.sqrt(each) for how, each in errors.items()}
        etas |= {f"η = DRO's error {how}": each for how, each in errors.items()} | {"η = 1": 1.0}
        return Schedule(
            {
                name: {"A": self.models.dro_decoder, "eta": np.array(eta)}
                for name, eta in etas.items()
            },
            range(len(self.case["costs"]), self.case.params.iterations + 1),
        )

    def step(self, parameters: Parameters, mistake: Mistake | None = None) -> Parameters:
        model = self.model_of(parameters).stepped(self.models.floor, mistake)
        return {"A": model.loadings, "eta": np.array(np.sqrt(model.noise[0]))}

    def gap(self, one: Parameters, other: Parameters) -> float:
        return float(np.max([distance(one[name], other[name]) for name in self.PARAMETERS]))

    def orientations(self, given: Given, replay: Replay) -> Iterator[Replay]:
        if "A" in given:
            overlap = replay.parameters["A"].T @ given["A"]
        elif "embedding" in given:
            overlap = self.codes(replay.parameters).T @ given["embedding"]
        else:
            overlap = np.eye(self.case.params.n_components)
        turn = nearest_orthonormal(np.nan_to_num(overlap))
        now, before = ({**each, "A": each["A"] @ turn} for each in replay[:2])
        yield Replay(now, before, replay.mistake)

    def mark_parameter(self, name: str, value: Floats, expected: Floats) -> Mark:
        if name == "A":
            return self.case.compare(name, value, expected)
        # Noise at the floor is only rounding.
        floor = 1e4 * self.models.floor**0.5 * bool(expected**2 <= 2 * self.models.floor)
        squared = self.case.compare(name, value, expected**2)
        return self.case.compare(name, value, expected, floor).or_else(
            [squared.given_that(mistakes.VARIANCE_NOT_DEVIATION)]
        )

    def mark_consequences(self, given: Given, replay: Replay) -> Marks:
        models, last = self.models, self.model_of(replay.parameters)

        def with_e_step_of(model: FactorModel) -> Marks:
            marks = models.mark_centre(given) | models.mark_reconstruction(
                given, last, model.encoder
            )
            if (codes := given.get("embedding")) is not None:
                expected = model.rows.times(model.encoder)
                # The rotation was found from A, and has its error too.
                case = self.case.lenient() if "A" in given else self.case
                marks["embedding"] = case.compare("embedding", codes, expected)
            if (stated := given.get("log_likelihood")) is not None:
                marks["log_likelihood"] = models.mark_likelihood(stated, model, 0)
            return marks

        marks = with_e_step_of(last)
        if count_fitting(marks) == len(marks):
            return marks
        earlier = with_e_step_of(self.model_of(replay.before))
        return {name: mark.or_else([earlier[name]]) for name, mark in marks.items()}

    def fields(self, parameters: Parameters) -> dict[str, Any]:
        model, codes = self.model_of(parameters), self.codes(parameters)
        rebuilt = self.models.decoded(model, codes)
        error = reconstruction.squared_error(self.case, rebuilt.__getitem__)
        return {
            **parameters,
            "b": self.space.matrix.moments.mean,
            "embedding": codes,
            "log_likelihood": self.models.total(model),
            "reconstruction": rebuilt,
            "reconstruction_error": error / len(codes),
            "reconstruction_error_sum": error,
        }

    def codes(self, parameters: Parameters) -> Floats:
        model = self.model_of(parameters)
        return model.rows.times(model.encoder)

    def model_of(self, parameters: Parameters) -> FactorModel:
        noise = np.full(len(parameters["A"]), parameters["eta"] ** 2)
        return replace(self.models.best, loadings=parameters["A"], noise=noise)
