"""What a running method may ask of its caller: randomness, extras, progress and warnings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Progress(NamedTuple):
    stage: str
    step: int
    total: int
    cost: float | None


type Callback = Callable[[Progress], None]
"""Hears of progress, and stops the run by raising `Stopped`."""


@dataclass(frozen=True)
class Context:
    seed: int = 0
    extras: frozenset[str] = frozenset()
    callback: Callback | None = None
    warnings: list[str] = field(default_factory=list)

    def random(self, purpose: str, index: int = 0) -> np.random.Generator:
        """A stream fixed by the seed, its purpose and an index (a restart or a block, say)."""
        return np.random.default_rng([self.seed, index, *purpose.encode()])

    def report(self, stage: str, step: int = 0, total: int = 1, cost: float | None = None) -> None:
        """Cheap enough for every iteration, and safe from any thread. May raise `Stopped`."""
        if self.callback is not None:
            self.callback(Progress(stage, step, total, cost))

    def warn(self, message: str) -> None:
        """Tell the user of something that was decided for them."""
        if message not in self.warnings:
            self.warnings.append(message)
