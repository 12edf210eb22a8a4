"""What a grader works with: theories of how an answer was made, and the marks they give it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from algorithms.core.arrays import Floats
from algorithms.grading.mistakes import Mistake

type Given = Mapping[str, Floats]
"""The well-formed fields of an answer, each in the reference's shape."""

UNCENTRED_SCORES = "You projected the rows without centring them, which only moves the origin."


@dataclass(frozen=True)
class Mark:
    fits: bool
    """Whether the field is what the theory and these `mistakes` would have given."""
    error: float | None = None
    remark: str = ""
    mistakes: tuple[Mistake, ...] = ()
    conflicts: bool = False
    """Whether the field contradicts another, which only an accepted mistake can undo."""

    def given_that(self, *mistakes: Mistake) -> Mark:
        return replace(self, mistakes=(*self.mistakes, *mistakes))

    def or_else(self, alternatives: Iterable[Mark]) -> Mark:
        """This mark if it fits, or else the first alternative that does, with this one's error."""
        if self.fits:
            return self
        found = next((mark for mark in alternatives if mark.fits), self)
        return replace(found, error=self.error) if found.mistakes else found

    def resting_on(self, basis: Mark, name: str) -> Mark:
        """The mark of a field that follows from the field `name`, and so is no better than it."""
        if not basis.fits:
            return Mark(False, basis.error, f"This depends on your {name}; correct that first.")
        if not self.fits:
            return replace(self, remark=f"This is not what your {name} would give.")
        return replace(self, mistakes=(*basis.mistakes, *self.mistakes))


type Marks = dict[str, Mark]


@dataclass(frozen=True)
class Theory:
    """A way to have made an answer. A grader lists the right way first, then the likeliest."""

    mistakes: tuple[Mistake, ...]
    mark: Callable[[Given], Marks]
    """Marks the fields that it can speak for. It computes nothing until called."""


def count_fitting(marks: Marks) -> int:
    return sum(mark.fits for mark in marks.values())


def first_fitting(marks: Iterator[Mark]) -> Mark:
    """`or_else` for marks that are made one at a time, the right one first."""
    return next(marks).or_else(marks)


def agreeing(alone: Mark, together: Mark, other: str) -> Mark:
    """A field's mark, given how it fits by itself and how it fits with the field `other`."""
    return conflict(together.error, other) if alone.fits and not together.fits else alone


def conflict(error: float | None, other: str) -> Mark:
    remark = (
        f"This would be right alone, but does not agree with your {other}. Compute one from the "
        "other, so that their signs, order and scale match."
    )
    return Mark(False, error, remark, conflicts=True)
