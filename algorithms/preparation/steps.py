"""The steps that a request can ask for."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from algorithms.core.validation import Strict

RowIndex = Annotated[int, Field(ge=0, lt=2**63)]


class Prepare(Strict):
    """Steps taken before the method, in this order."""

    rows: Annotated[list[NonNegativeInt], Field(min_length=2, max_length=2)] | None = None
    """A half-open range of rows, such as [0, 60000]."""
    subset: Annotated[list[RowIndex], Field(min_length=1)] | None = None
    """Keep the rows with these indices in the chain's source, from 0."""
    columns: Annotated[list[str], Field(min_length=1)] | None = None
    """The names of the columns to use, from the features, the annotations and the label."""
    encode: bool = False
    """Also use categorical annotations, as one indicator a category, and dates, as days."""
    missing: Literal["error", "drop", "mean"] = "error"
    """Refuse missing values, drop their rows, or fill in their column's mean."""
    sample: PositiveInt | None = None
    """Keep this many rows, drawn with the seed."""
    normalize: Literal["l2", "total"] | None = None
    """Scale each row to unit length, or to the median row sum."""
    log1p: bool = False
    """Take log(1 + x)."""
    top_variable: PositiveInt | None = None
    """Keep this many numeric columns, the most variable for their mean."""
    standardize: bool = False
    """Centre each column and divide it by its standard deviation (n − 1)."""
    pca: PositiveInt | None = None
    """Keep this many principal components."""

    @property
    def chooses_columns(self) -> bool:
        """Whether the columns in use may be other than the features."""
        return bool(self.columns or self.encode or self.top_variable)
