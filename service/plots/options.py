"""What a caller can choose about a plot."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from algorithms.core.errors import InputError

ImageFormat = Literal["png", "svg"]
ColorName = Annotated[str, Field(max_length=1000)]
AxisNumbers = Annotated[str, Field(pattern=r"^[0-9]{1,6}(,[0-9]{1,6}){0,2}$")]


class PlotOptions(BaseModel):
    """A plot ignores the options that do not concern it."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    color: ColorName | None = None
    """Colour the points by the label, an annotation, a column (its name, or its index from 0) or a
    clustering job (its id); `none` for one colour. By default, the job's clusters or the label."""
    axes: AxisNumbers | None = None
    """One to three components to draw (columns, for a reconstruction), from 1, such as `1,3`."""
    snapshot: Annotated[int, Field(ge=0, le=10**9)] | None = None
    """Draw the map as it was at this iteration, which must be among the job's `snapshots`."""
    shape: Annotated[str, Field(pattern=r"^[0-9]{1,6}(x[0-9]{1,6}){1,2}$")] | None = None
    """Height and width of a row as an image, such as `28x28`, or `32x32x3` in colour."""
    order: Literal["row", "column"] = "row"
    """Whether an image's pixels are stored row by row, or column by column as MATLAB and R do."""
    count: Annotated[int, Field(ge=1, le=40)] = 10
    """How many images to show of each kind, or how many arrows in a biplot."""
    title: Annotated[str, Field(max_length=200)] | None = None
    """Replaces the title; empty for none."""
    dpi: Annotated[int, Field(ge=50, le=400)] = 150
    """Pixels per inch, of a PNG and of the points inside a large SVG."""

    def chosen_axes(self, width: int, default: Sequence[int], noun: str) -> list[int]:
        """The positions, from 0, that `axes` picks among `width` components or columns."""
        if self.axes is None:
            return list(default)
        chosen = [int(number) - 1 for number in self.axes.split(",")]
        if len(set(chosen)) < len(chosen) or not all(0 <= each < width for each in chosen):
            raise InputError(
                f"axes is {self.axes}, but must name different {noun} from 1 to {width:,}.", "/axes"
            )
        return chosen


class ScatterOptions(PlotOptions):
    columns: Annotated[str, Field(max_length=3000)] | None = None
    """For `scatter`: two or three of the dataset's columns by name, such as `age,income`."""
