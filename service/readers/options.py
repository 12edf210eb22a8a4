"""What a caller may say about a file, and how large a file may be."""

import codecs
from dataclasses import dataclass
from typing import Any, Literal

import webencodings
from pydantic import BaseModel, Field, field_validator

from algorithms.core.errors import TooLargeError

WHITESPACE = " "
DELIMITER_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
    "tab": "\t",
    "\\t": "\t",
    "space": WHITESPACE,
    "whitespace": WHITESPACE,
}
DECIMAL_NAMES = {"point": ".", "dot": ".", "comma": ","}
# Every row and column costs memory, even one with no stored value.
LONGEST_SPARSE_SIDE = 50_000_000


class ReadOptions(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """How to read a file. Whatever is left out is worked out from the content."""

    label: str | None = Field(None, coerce_numbers_to_str=True)
    """The class labels: a column's name or index (from 0), a variable, or `none`."""
    drop: str | None = Field(None, coerce_numbers_to_str=True)
    """Columns to keep out of the matrix: names or indices (from 0), separated by commas."""
    kind: Literal["features", "distances"] | None = None
    """Whether the columns are `features`, or the `distances` between the rows."""
    na: str | None = Field(None, coerce_numbers_to_str=True)
    """More marks of a missing value, such as `-9`, separated by commas."""
    variable: str | None = None
    """Which matrix to read from a file that holds several."""
    transpose: bool | None = None
    """Whether the file's columns, rather than its rows, are the samples."""
    sheet: str | None = Field(None, coerce_numbers_to_str=True)
    """Which sheet of a workbook to read: its name or index (from 0)."""
    header: bool | None = None
    """Whether the table's first row holds the names of the columns."""
    delimiter: str | None = None
    """What separates cells: one character, or `comma`, `semicolon`, `tab` or `whitespace`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark: `.` or `,`."""
    day_first: bool | None = None
    """Whether a date such as 01/02/2026 has the day before the month."""
    indices: str | None = Field(None, pattern=r"^[01]-[1-9][0-9]{0,9}$")
    """A LIBSVM file's first and last index, such as `1-123`, whether or not it uses them."""
    encoding: str | None = None
    """The encoding of text that is not UTF-8 and has no byte-order mark, such as `windows-1252`."""

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_unset(cls, value: Any) -> Any:
        return None if value == "" else value

    @field_validator("drop", "na", mode="before")
    @classmethod
    def _join_list(cls, value: Any) -> Any:
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else value

    @field_validator("decimal", mode="before")
    @classmethod
    def _name_decimal(cls, value: Any) -> Any:
        return DECIMAL_NAMES.get(value.lower(), value) if isinstance(value, str) else value

    @field_validator("delimiter")
    @classmethod
    def _check_delimiter(cls, value: str | None) -> str | None:
        mark = value and DELIMITER_NAMES.get(value.lower(), value)
        if mark is not None and (len(mark) != 1 or mark not in "\t ,;|:!$%&*/=@\\^_~"):
            raise ValueError("use one punctuation mark, or comma, semicolon, tab or whitespace")
        return mark

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, value: str | None) -> str | None:
        if value is None:
            return None
        try:
            known = webencodings.lookup(value) or webencodings.lookup(codecs.lookup(value).name)
            codecs.lookup(known.codec_info.name if known else value)  # a few are browsers' alone
        except LookupError:
            known = None
        if known is None:
            raise ValueError("use a name such as utf-8, windows-1252, utf-16le or shift_jis")
        return str(known.name)


@dataclass(frozen=True)
class Limits:
    max_decompressed_bytes: int = 4 << 30
    max_cells: int = 500_000_000
    """Cells of a dense matrix, or stored values of a sparse one."""
    max_json_depth: int = 16

    def check_bytes(self, n_bytes: int) -> None:
        if n_bytes > self.max_decompressed_bytes:
            raise TooLargeError(
                f"The file unpacks to more than the limit of {self.max_decompressed_bytes:,} "
                "bytes. Send fewer rows or columns."
            )

    def check_cells(self, n_cells: int) -> None:
        if n_cells > self.max_cells:
            raise TooLargeError(
                f"The data has more than the limit of {self.max_cells:,} cells. Send fewer rows "
                "or columns, or a sparse matrix if most values are zero."
            )

    def check_matrix(self, matrix: Any) -> Any:
        """The same dense or sparse array, if it is within the limits."""
        if hasattr(matrix, "nnz"):
            self.check_sparse(matrix.shape, matrix.nnz)
        self.check_cells(matrix.size)
        return matrix

    def check_sparse(self, shape: tuple[int, ...], n_stored: int) -> None:
        self.check_cells(n_stored)
        longest = min(LONGEST_SPARSE_SIDE, self.max_cells)
        if max(shape) > longest:
            raise TooLargeError(
                f"The sparse matrix has more than the limit of {longest:,} rows or columns. "
                "Send fewer."
            )
