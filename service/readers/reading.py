"""What reading gives, and the state of one read in progress."""

import io
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from algorithms.data.names import name_key
from algorithms.data.table import Table
from service.readers.options import Limits, ReadOptions

type PathOrBytes = Path | bytes
ReadAs = dict[str, str | bool | int | list[str] | None]


@dataclass
class Reading:
    table: Table
    warnings: list[str]
    """Every guess that could have gone another way, and every suspicion."""
    read_as: ReadAs
    """The format, and the delimiter, header, variable and so on that were used."""


@dataclass
class ReadContext:
    """What a format's reader is told, and where it notes what it decided."""

    options: ReadOptions
    limits: Limits
    for_labels: bool = False
    """Whether the file holds labels, so that it need not have any numbers."""
    row_names: Container[str] = ()
    """For a file of labels, the names of the data's rows."""
    has_labels: bool = False
    """Whether labels are given apart from the table, so that none are looked for in it."""
    warnings: list[str] = field(default_factory=list)
    read_as: ReadAs = field(default_factory=dict)

    @property
    def label(self) -> str | None:
        """The column or variable that the caller chose as labels."""
        label = self.options.label
        return None if label is None or name_key(label) == "none" else label

    @property
    def guesses_label(self) -> bool:
        return self.options.label is None and not self.has_labels

    @property
    def knows_orientation(self) -> bool:
        """Whether the caller or the format has said which way the samples run."""
        return self.options.transpose is not None or "transpose" in self.read_as

    def change(self, **options: Any) -> None:
        self.options = self.options.model_copy(update=options)

    def warn(self, sentence: str) -> None:
        if sentence not in self.warnings:
            self.warnings.append(sentence)

    def warn_of_label(self, what: str) -> None:
        self.warn(
            f"The {what} was taken as the class labels. Choose another with the label option, "
            "or none with label=none."
        )


def open_binary(source: PathOrBytes) -> BinaryIO:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def size_of(file: BinaryIO) -> int:
    """The length of a file, which is left at its start."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


def quote(text: object) -> str:
    """A piece of the user's file, short enough for a message."""
    whole = str(text)
    return repr(whole if len(whole) <= 40 else whole[:39] + "…")


def listing(items: Iterable[str], most: int = 12) -> str:
    items = list(items)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def quoted(names: Iterable[object], most: int = 12) -> str:
    return listing(map(quote, names), most)
