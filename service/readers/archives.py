"""Compressed files and archives, unpacked within the limits."""

import bz2
import gzip
import lzma
import re
import tarfile
import tempfile
from collections.abc import Callable
from compression import zstd
from contextlib import ExitStack
from functools import partial
from typing import Any, BinaryIO
from zipfile import ZipFile

from service.readers.options import Limits

DECOMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": zstd.open,
}
type Members = dict[str, Callable[[], Any]]
"""What opens each file of an archive, by its name."""
_CLUTTER = re.compile(r"^__MACOSX/|(^|/)(\._[^/]*|\.DS_Store|)$")


def members_of(kind: str, file: BinaryIO, limits: Limits) -> Members:
    """The files of a zip or tar archive. None is ever read past the size that it declares."""
    file.seek(0)
    found: list[tuple[str, int, Callable[[], Any]]]
    if kind == "zip":
        zipped = ZipFile(file)
        found = [(e.filename, e.file_size, partial(zipped.open, e)) for e in zipped.infolist()]
    else:
        tar = tarfile.TarFile(fileobj=file)
        found = [(e.name, e.size, partial(tar.extractfile, e)) for e in tar if e.isfile()]
    limits.check_bytes(sum(size for _, size, _ in found))
    return {name: opener for name, _, opener in found if not _CLUTTER.search(name)}


def unpacked(packed: Any, stack: ExitStack, limits: Limits) -> BinaryIO:
    """A temporary file with the stream's content, which lasts as long as `stack`."""
    target = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with packed:
        while chunk := packed.read(1 << 20):
            limits.check_bytes(target.tell() + len(chunk))
            target.write(chunk)
    target.seek(0)
    return target
