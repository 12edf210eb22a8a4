"""Recognises a file's format from its content, and hands it to that format's reader."""

import bz2
import gzip
import io
import lzma
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any, BinaryIO
from zipfile import ZipFile

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError, TooLargeError
from service.readers.columns.labels import labels_in
from service.readers.columns.roles import build_table, label_option
from service.readers.grid import Grid
from service.readers.options import Limits, ReadOptions
from service.readers.reading import ReadContext, Reading, Source, listing, open_source, quote
from service.readers.text.inline import grid_of_json

HEAD_BYTES = 4096
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "npy": rb"\x93NUMPY",
    "parquet": rb"PAR1[\0\x15\x19]",
    "hdf5": rb"(?:.{512}|.{1024}|.{2048})?\x89HDF\r\n\x1a\n",
    "mat": rb".{124}(?:\0\x01IM|\x01\0MI)|[\0-\x34]\0\0\0.{8}[\0\x01]\0\0\0[\x02-\x40]\0\0\0",
    "idx": rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x08]",
    "mtx": rb"%%MatrixMarket",
    "xls": rb"\xd0\xcf\x11\xe0",
    "feather": rb"ARROW1\0\0",
    "pickle": rb"\x80[\x02-\x05]",
    # A header such as `[mm],[kg]` is not JSON. The NULs are those of UTF-16.
    "json": rb"""(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*+
        (?:\{[\s\0]*["}]|\[[\s\0]*(?:[\[\]{"]|null|[-\d.eE+\s\0]+(?:,|\][\s\0]*$)))""",
}
_FORMAT = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), sign) for name, sign in _SIGNATURES.items()),
    re.DOTALL | re.VERBOSE,
)
# Each module is imported on first use, since most bring a large library with them.
_READERS = {
    "text": ("text.delimited", "read_text"),
    "json": ("text.inline", "read_json"),
    "npy": ("binary.numpy_files", "read_npy"),
    "npz": ("binary.numpy_files", "read_npz"),
    "idx": ("binary.numpy_files", "read_idx"),
    "mat": ("binary.scipy_files", "read_mat"),
    "mtx": ("binary.scipy_files", "read_matrix_market"),
    "hdf5": ("binary.hdf5", "read_hdf5"),
    "parquet": ("binary.parquet", "read_parquet"),
    "xlsx": ("binary.workbook", "read_workbook"),
}
_UNPACKERS: dict[str, Callable[[BinaryIO], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zip": lambda file: (archive := ZipFile(file)).open(_members(archive)[0]),
}
_REFUSED = {
    "xls": "The file is an old or password-protected workbook. Save it as plain .xlsx or CSV.",
    "feather": "The file is in Arrow's Feather format. Save it as Parquet or CSV.",
    "pickle": "The file is a pickle, which is never opened. Save it with numpy.save or as CSV.",
}


def is_plain_text(raw: bytes) -> bool:
    """Whether reading these bytes needs no decompression and no parser that could crash."""
    return _recognise(raw[:HEAD_BYTES]) in ("text", "json")


def can_crash_reader(source: Source) -> bool:
    """Whether damage to this file could crash or hang its parser. A packed file may hold any."""
    context = ReadContext(ReadOptions(), Limits())
    with open_source(source) as file, suppress(InputError), _as_input_error(context):
        return _format_of(file, context) not in ("text", "json", "npy", "npz", "idx")
    return False


def read_file(
    source: Source, options: ReadOptions, limits: Limits, labels: Source | None = None
) -> Reading:
    """Reads a file of any known format; `labels` is a second file with one label a row."""
    context = ReadContext(options, limits, has_labels=labels is not None)
    if labels is not None:
        _refuse_label_option(context)
    with _opened(source, context) as grid:
        if labels is not None:
            grid.labels = "label", _read_labels(labels, grid.n_rows, context)
        return _finish(grid, context)


def read_inline(
    data: Any, labels: Any, columns: Any, options: ReadOptions, limits: Limits
) -> Reading:
    """Reads the members of a JSON body, which may be anything that JSON can hold."""
    context = ReadContext(options, limits, read_as={"format": "json"})
    if labels is not None:
        _refuse_label_option(context)
    with _as_input_error(context):
        return _finish(grid_of_json(data, labels, columns, context), context)


def _refuse_label_option(context: ReadContext) -> None:
    if label_option(context):
        raise InputError("Give either the labels or the label option, not both.", "/label")


def _finish(grid: Grid, context: ReadContext) -> Reading:
    table = build_table(grid, context)
    options = context.options
    for option in ("variable", "sheet", "header", "delimiter", "decimal"):
        if getattr(options, option) is not None and option not in context.read_as:
            context.warn(f"The {option} option does not apply to this format, and was ignored.")
    if options.transpose:
        context.read_as["transpose"] = True
    return Reading(table, context.warnings, context.read_as)


def _read_labels(source: Source, n_rows: int, context: ReadContext) -> Array:
    options = ReadOptions(encoding=context.options.encoding, label="none")
    inner = ReadContext(options, context.limits, for_labels=True)
    try:
        with _opened(source, inner) as grid:
            values = labels_in(grid, n_rows, inner)
    except InputError as error:
        raise type(error)(f"In the labels file: {error.detail}", "/labels") from error
    context.warnings += [f"In the labels file: {warning}" for warning in inner.warnings]
    return values


@contextmanager
def _opened(source: Source, context: ReadContext) -> Iterator[Grid]:
    """The file's grid, which may go back to the file for as long as the context lasts."""
    with ExitStack() as stack:
        file = stack.enter_context(open_source(source))
        stack.enter_context(_as_input_error(context))
        kind = _format_of(file, context)
        if kind in _UNPACKERS:
            context.read_as["compression"] = kind
            packed, file = file, stack.enter_context(tempfile.TemporaryFile())
            _unpack(_UNPACKERS[kind](packed), file, context.limits)
            kind = _format_of(file, context)
        if kind not in _READERS:
            raise InputError(_REFUSED.get(kind, "The file is compressed twice. Unpack it once."))
        module, function = _READERS[kind]
        yield getattr(import_module(f"{__package__}.{module}"), function)(file, context)


@contextmanager
def _as_input_error(context: ReadContext) -> Iterator[None]:
    """Libraries answer a damaged file with errors of every kind, Rust's panics among them."""
    try:
        yield
    except (InputError, ImportError):
        raise
    except MemoryError as error:
        raise TooLargeError("The data does not fit in memory. Send fewer rows.") from error
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        reason = ascii(str(error).partition("\n")[0][:120])[1:-1]
        raise InputError(
            f"The file could not be read as {context.read_as.get('format')}: {reason}. It may be "
            "damaged or cut short; save it and send it again."
        ) from error


def _recognise(head: bytes) -> str:
    match = _FORMAT.match(head)
    return (match and match.lastgroup) or "text"


def _format_of(file: BinaryIO, context: ReadContext) -> str:
    file.seek(0)
    kind = context.read_as["format"] = _recognise(file.read(HEAD_BYTES))
    if kind == "zip":
        kind = context.read_as["format"] = _format_of_archive(file, context.limits)
    file.seek(0)
    return kind


def _format_of_archive(file: BinaryIO, limits: Limits) -> str:
    with ZipFile(file) as archive:
        # A member is never read past the size that it declares.
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        names = _members(archive)
    if "xl/workbook.xml" in names:
        return "xlsx"
    if any(name.endswith(".npy") for name in names):
        return "npz"
    if len(names) != 1:
        raise InputError(
            f"The archive holds {listing(list(map(quote, names))) or 'nothing'}. Send one data "
            "file, and a spreadsheet as .xlsx or CSV."
        )
    return "zip"


def _members(archive: ZipFile) -> list[str]:
    return [name for name in archive.namelist() if not re.search(r"^__MACOSX/|/$", name)]


def _unpack(packed: io.BufferedIOBase, target: BinaryIO, limits: Limits) -> None:
    with packed:
        while chunk := packed.read(1 << 20):
            limits.check_bytes(target.tell() + len(chunk))
            target.write(chunk)
