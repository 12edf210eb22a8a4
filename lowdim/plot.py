"""A picture of a result, or of data."""

from collections.abc import Callable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from algorithms.core.validation import parse
from lowdim.files import format_of
from service.plots import ImageFormat, PlotOptions

_SEPARATORS = {"axes": ",", "shape": "x"}


class Plot:
    """A picture, which a notebook shows. Elsewhere, `save` it.

    Attributes:
        name: Which plot it is, such as "embedding".
        png: The bytes of its PNG file, which `bytes(plot)` gives too.
    """

    def __init__(self, name: str, draw: Callable[[ImageFormat], bytes]) -> None:
        self.name, self._draw = name, draw
        self.png = draw("png")

    @cached_property
    def svg(self) -> bytes:
        """The bytes of its SVG file."""
        return self._draw("svg")

    def save(self, path: str | PathLike[str]) -> None:
        """Write it to `path`, which ends in .png or .svg."""
        is_png = format_of(Path(path), get_args(ImageFormat)) == "png"
        Path(path).expanduser().write_bytes(self.png if is_png else self.svg)

    def __bytes__(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        return f"<lowdim plot {self.name!r}; write it to a file with .save(path)>"

    def _repr_png_(self) -> bytes:
        return self.png


def parse_options[Options: PlotOptions](
    model: type[Options], options: Mapping[str, Any]
) -> Options:
    """A sequence, such as `axes=(1, 3)`, stands for the text that a query would hold."""
    joined = {
        name: separator.join(map(str, options[name]))
        for name, separator in _SEPARATORS.items()
        if isinstance(options.get(name), list | tuple)
    }
    return parse(model, {**options, **joined})
