"""Hands a file to its format's reader, and makes a table of what that gives."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, BinaryIO

from algorithms.core.errors import InputError, TooLargeError
from algorithms.data.table import Table
from service.readers.archives import DECOMPRESSORS, Members, members_of, unpacked
from service.readers.binary.table_file import TABLE_SIGNATURE, read_table
from service.readers.binary.tenx import folders_in, read_folder
from service.readers.columns.distances import with_kind
from service.readers.columns.label_file import with_label_file
from service.readers.columns.roles import build_table
from service.readers.columns.suspicions import warn_of_suspects
from service.readers.grid import Grid, as_text
from service.readers.objects import grid_of_object
from service.readers.options import Limits, ReadOptions
from service.readers.reading import (
    ReadContext,
    Reading,
    Source,
    open_source,
    quoted,
)
from service.readers.signatures import HEAD_BYTES, REFUSALS, recognise
from service.readers.text.json_tables import grid_of_json

# Each module is imported on first use, since most bring a large library with them.
_READERS = {
    "text": "text.delimited:read_text",
    "json": "text.json_tables:read_json",
    "arff": "text.arff:read_arff",
    "libsvm": "text.libsvm:read_libsvm",
    "word2vec": "text.word2vec:read_word2vec",
    "gct": "text.expression:read_gct",
    "geo": "text.expression:read_series_matrix",
    "npy": "binary.numpy_files:read_npy",
    "npz": "binary.numpy_files:read_npz",
    "idx": "binary.numpy_files:read_idx",
    "mat": "binary.scipy_files:read_mat",
    "mtx": "binary.scipy_files:read_matrix_market",
    "hdf5": "binary.hdf5:read_hdf5",
    "parquet": "binary.parquet:read_parquet",
    "xlsx": "binary.workbook:read_workbook",
}
# Zip archives that are documents, by a member that each has.
_DOCUMENTS = {
    "xl/workbook.bin": "a binary workbook (.xlsb). Save it as .xlsx or CSV",
    "content.xml": "an OpenDocument file, such as .ods. Save it as .xlsx or CSV",
    "Index/Document.iwa": "a Numbers document. Save it as .xlsx or CSV",
    "word/document.xml": "a Word document. Save its table as CSV",
    "data.pkl": "a PyTorch file, which is never unpickled. Save it with numpy.save",
}


def is_plain_text(raw: bytes) -> bool:
    """Whether reading these bytes needs no decompression and no parser that could crash."""
    return recognise(raw[:HEAD_BYTES]) in ("text", "json")


def can_crash_reader(source: Source) -> bool:
    """Whether damage to this file could crash or hang its parser. A packed file may hold any."""
    context = ReadContext(ReadOptions(), Limits())
    with open_source(source) as file, suppress(InputError), _as_input_error(context):
        return _format_of(file, context)[0] not in ("text", "json", "npy", "npz", "idx")
    return False


def read_file(
    source: Source, options: ReadOptions, limits: Limits, labels: Source | None = None
) -> Reading:
    """Reads a file of any known format.

    `labels` is a second file, with one label a row or a sample sheet.
    """
    return read_object(source, options, limits, labels)


def read_object(data: Any, options: ReadOptions, limits: Limits, labels: Any = None) -> Reading:
    """Reads data in memory as its file would be read. The table shares no memory with it.

    `data` is a pandas or Polars frame, an AnnData, a dense or sparse array, or a list of rows or
    records. `labels` holds one label a row, or is a frame that serves as a sample sheet. Either
    may be a file's `Path` instead.
    """
    context = ReadContext(options, limits, has_labels=labels is not None)
    if isinstance(data, Path | bytes) and (reading := _read_if_table(data, context)):
        return reading
    label = context.label
    if label and context.has_labels:  # then it names a column of the labels
        context.change(label=None)
    with _opened(data, context) as grid:
        is_bare_array = context.read_as["format"] == "array"  # which is as inline data is
        table = with_kind(build_table(grid, context), context, guess=not is_bare_array)
    if context.has_labels:
        its_options = ReadOptions(encoding=options.encoding, day_first=options.day_first)
        inner = ReadContext(its_options, limits, for_labels=True, has_labels=True)
        if table.row_names:
            inner.row_names = as_text(table.annotations[table.row_names]).tolist()
        try:
            with _opened(labels, inner) as sheet:
                table = with_label_file(table, sheet, label, inner)
        except InputError as error:
            pointer = "/label" if error.pointer == "/label" else "/labels"
            raise type(error)(f"In the labels file: {error.detail}", pointer) from error
        context.warnings += [f"In the labels file: {warning}" for warning in inner.warnings]
    return _finish(table, grid, context)


def read_inline(
    data: Any, labels: Any, columns: Any, options: ReadOptions, limits: Limits
) -> Reading:
    """Reads the members of a JSON body, which may be anything that JSON can hold."""
    context = ReadContext(options, limits, read_as={"format": "json"})
    if labels is not None and context.label:
        raise InputError("Give either the labels or the label option, not both.", "/label")
    with _as_input_error(context):
        grid = grid_of_json(data, labels, columns, context)
        table = with_kind(build_table(grid, context), context, guess=False)
    return _finish(table, grid, context)


def _read_if_table(source: Source, context: ReadContext) -> Reading | None:
    """What the Python client sends has been read already, and so has no grid."""
    with open_source(source) as file, _as_input_error(context):
        if file.read(len(TABLE_SIGNATURE)) != TABLE_SIGNATURE:
            return None
        context.read_as["format"] = "lowdim"
        return Reading(read_table(file, context), context.warnings, context.read_as)


def _finish(table: Table, grid: Grid, context: ReadContext) -> Reading:
    if table.kind == "features":
        warn_of_suspects(table, grid.names is not None, context)
    for option in ("variable", "sheet", "header", "delimiter", "decimal", "indices"):
        if getattr(context.options, option) is not None and option not in context.read_as:
            context.warn(f"The {option} option does not apply to this format, and was ignored.")
    return Reading(table, context.warnings, context.read_as)


@contextmanager
def _opened(source: Any, context: ReadContext) -> Iterator[Grid]:
    """The grid of a file or an object, which may go back to it while the context lasts."""
    if not isinstance(source, Path | bytes):
        yield grid_of_object(source, context)
        return
    with ExitStack() as stack:
        file = stack.enter_context(open_source(source))
        stack.enter_context(_as_input_error(context))
        yield _grid_of_file(file, stack, context)


def _grid_of_file(file: BinaryIO, stack: ExitStack, context: ReadContext) -> Grid:
    def unpack(name: str) -> BinaryIO:
        member = unpacked(members[name](), stack, context.limits)
        decompress = DECOMPRESSORS.get(recognise(member.read(HEAD_BYTES)))
        member.seek(0)
        return unpacked(decompress(member), stack, context.limits) if decompress else member

    kind, members = _format_of(file, context)
    if kind in DECOMPRESSORS:
        context.read_as["compression"] = kind
        file = unpacked(DECOMPRESSORS[kind](file), stack, context.limits)
        kind, members = _format_of(file, context)
    if kind in ("zip", "tar"):
        context.read_as.setdefault("compression", kind)
        if folders_in(list(members)):
            return read_folder(list(members), unpack, context)
        file = unpack(_only_member(members))
        kind, _ = _format_of(file, context)
    if kind not in _READERS:
        raise InputError(REFUSALS.get(kind, "The file is compressed twice. Unpack it once."))
    grid: Grid = resolve_name(f"{__package__}.{_READERS[kind]}")(file, context)
    return grid


def _format_of(file: BinaryIO, context: ReadContext) -> tuple[str, Members]:
    file.seek(0)
    kind = context.read_as["format"] = recognise(file.read(HEAD_BYTES), context.options.encoding)
    members = members_of(kind, file, context.limits) if kind in ("zip", "tar") else {}
    if kind == "zip" and "xl/workbook.xml" in members:
        kind = context.read_as["format"] = "xlsx"
    elif kind == "zip" and any(name.endswith(".npy") for name in members):
        kind = context.read_as["format"] = "npz"
    file.seek(0)
    return kind, members


def _only_member(members: Members) -> str:
    if len(members) == 1:
        return next(iter(members))
    for sign, what in _DOCUMENTS.items():
        if any(f"/{name}".endswith(f"/{sign}") for name in members):
            raise InputError(f"The file is {what}.")
    raise InputError(
        f"The archive holds {quoted(members) or 'nothing'}. Send one data "
        "file, or 10x Genomics' matrix.mtx with its barcodes.tsv and features.tsv."
    )


@contextmanager
def _as_input_error(context: ReadContext) -> Iterator[None]:
    """Libraries answer a damaged file with errors of every kind, Rust's panics among them."""
    try:
        yield
    except InputError, ImportError:
        raise
    except MemoryError as error:
        raise TooLargeError("The data does not fit in memory. Send fewer rows.") from error
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        reason = ascii(str(error).partition("\n")[0][:120])[1:-1]
        raise InputError(
            f"The file could not be read as {context.read_as.get('format')}: {reason}. If it was "
            "cut short or damaged, send it again; if it opens elsewhere, save it as CSV."
        ) from error
