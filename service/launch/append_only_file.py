"""Mending Redis's append-only file, a series of commands in its protocol RESP."""

import mmap
import os
import re
from pathlib import Path

_HEADER = re.compile(rb"([*$])(\d{1,12})\r\n")
# All that may follow the last whole part of a command where the file was merely torn.
_TORN_HEADER = re.compile(rb"([*$]\d*\r?)?")
_BLOCK_BYTES = 1 << 20


class _TornError(Exception):
    """The file ends inside a command."""


class _DamagedError(Exception):
    """What follows is no command."""


def cut_torn_tail(path: Path) -> int:
    """Cut the file after its last whole transaction, and say how many bytes that dropped.

    A crash leaves a file that stops short, or ends in zeros. Other damage may have data after it,
    so it is left as it is.
    """
    if not (size := path.stat().st_size):
        return 0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        try:
            whole = _end_of_last_transaction(content, _length_without_zeros(content))
        except _DamagedError:
            return 0
    os.truncate(path, whole)
    return size - whole


def _length_without_zeros(content: mmap.mmap) -> int:
    for start in reversed(range(0, len(content), _BLOCK_BYTES)):
        if kept := content[start : start + _BLOCK_BYTES].rstrip(b"\0"):
            return start + len(kept)
    return 0


def _end_of_last_transaction(content: mmap.mmap, length: int) -> int:
    whole = position = 0
    in_transaction = False
    while position < length:
        try:
            name, position = _command(content, position, length)
        except _TornError:
            break
        in_transaction = name == b"MULTI" or (in_transaction and name != b"EXEC")
        whole = whole if in_transaction else position
    return whole


def _command(content: mmap.mmap, position: int, length: int) -> tuple[bytes, int]:
    """The name of the command that starts there, and where it ends."""
    count, position = _header(content, position, length, b"*")
    name = b""
    for index in range(count):
        size, start = _header(content, position, length, b"$")
        if (position := start + size + 2) > length:
            raise _TornError
        if index == 0:
            name = content[start : start + size].upper()
    return name, position


def _header(content: mmap.mmap, position: int, length: int, kind: bytes) -> tuple[int, int]:
    found = _HEADER.match(content, position, length)
    if found and found[1] == kind:
        return int(found[2]), found.end()
    raise _TornError if _TORN_HEADER.fullmatch(content, position, length) else _DamagedError
