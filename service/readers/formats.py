"""Finds what a file holds, and hands that to its format's reader."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pkgutil import resolve_name
from typing import BinaryIO

from algorithms.core.errors import InputError, TooLargeError
from service.readers.archives import DECOMPRESSORS, Members, members_of, unpacked
from service.readers.grid import Grid
from service.readers.options import Limits, ReadOptions
from service.readers.reading import PathOrBytes, ReadContext, open_binary, quoted
from service.readers.signatures import DOCUMENTS, HEAD_BYTES, REFUSALS, recognise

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


def is_plain_text(raw: bytes) -> bool:
    """Whether reading these bytes needs no decompression and no parser that could crash."""
    return recognise(raw[:HEAD_BYTES]) in ("text", "json")


def can_crash_reader(source: PathOrBytes) -> bool:
    """Whether damage to this file could crash or hang its parser. A packed file may hold any."""
    context = ReadContext(ReadOptions(), Limits())
    with open_binary(source) as file, suppress(InputError), as_input_error(context):
        reader = _READERS.get(_format_of(file, context)[0], "")
        return not reader.startswith(("text.", "binary.numpy_files"))
    return False


@contextmanager
def open_grid(source: PathOrBytes, context: ReadContext) -> Iterator[Grid]:
    """The file stays open meanwhile, since a grid may go back to it for a column's spelling."""
    with ExitStack() as stack:
        file = stack.enter_context(open_binary(source))
        stack.enter_context(as_input_error(context))
        yield _grid_of_file(file, stack, context)


def _grid_of_file(file: BinaryIO, stack: ExitStack, context: ReadContext) -> Grid:
    def unpack(name: str) -> BinaryIO:
        return _decompressed(unpacked(members[name](), stack, context.limits), stack, context)

    file = _decompressed(file, stack, context)
    kind, members = _format_of(file, context)
    if kind in ("zip", "tar"):
        from service.readers.binary.tenx import folders_in, read_folder

        context.read_as.setdefault("compression", kind)
        if folders := folders_in(list(members)):
            return read_folder(folders, unpack, context)
        file = unpack(_only_member(members))
        kind, _ = _format_of(file, context)
    if kind not in _READERS:
        raise InputError(REFUSALS.get(kind, "The file is compressed twice. Unpack it once."))
    grid: Grid = resolve_name(f"{__package__}.{_READERS[kind]}")(file, context)
    return grid


def _decompressed(file: BinaryIO, stack: ExitStack, context: ReadContext) -> BinaryIO:
    kind = recognise(file.read(HEAD_BYTES))
    file.seek(0)
    if kind not in DECOMPRESSORS:
        return file
    context.read_as["format"] = kind
    context.read_as.setdefault("compression", kind)
    return unpacked(DECOMPRESSORS[kind](file), stack, context.limits)


def _format_of(file: BinaryIO, context: ReadContext) -> tuple[str, Members]:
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
    for sign, what in DOCUMENTS.items():
        if any(f"/{name}".endswith(f"/{sign}") for name in members):
            raise InputError(f"The file is {what}.")
    raise InputError(
        f"The archive holds {quoted(members) or 'nothing'}. Send one data "
        "file, or 10x Genomics' matrix.mtx with its barcodes.tsv and features.tsv."
    )


@contextmanager
def as_input_error(context: ReadContext) -> Iterator[None]:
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
        reason = ascii(str(error).partition("\n")[0][:120].rstrip("."))[1:-1]
        raise InputError(
            f"The file could not be read as {context.read_as.get('format')}: {reason}. If it was "
            "cut short or damaged, send it again; if it opens elsewhere, save it as CSV."
        ) from error
