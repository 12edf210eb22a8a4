"""The steps that a request can ask for."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from algorithms.core.validation import Strict


class Prepare(Strict):
    """Steps taken before the method, in this order."""

    rows: Annotated[list[NonNegativeInt], Field(min_length=2, max_length=2)] | None = None
    """A half-open range of rows, such as [0, 60000]."""
    missing: Literal["error", "drop", "mean"] = "error"
    """Refuse missing values, drop their rows, or fill in their column's mean."""
    sample: PositiveInt | None = None
    """Keep this many rows, drawn with the seed."""
    normalize: Literal["l2", "total"] | None = None
    """Scale each row to unit length, or to the median row sum."""
    log1p: bool = False
    """Take log(1 + x)."""
    standardize: bool = False
    """Centre each column and divide it by its standard deviation (n − 1)."""
    pca: PositiveInt | None = None
    """Keep this many principal components."""
