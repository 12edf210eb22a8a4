"""JSON bytes to Python values, within a limit on nesting."""

import codecs
from typing import Any

import numpy as np
import orjson

from algorithms.core.errors import InputError
from service.readers.options import Limits

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_HINTS = {
    ("NaN", "Inf", "-Inf"): " JSON has no NaN or Infinity; write null for a missing value.",
    ("#", "//", "/*"): " JSON has no comments; remove them.",
}


def load_json(raw: bytes, limits: Limits) -> Any:
    raw = raw.removeprefix(codecs.BOM_UTF8)
    if _depth(raw) > limits.max_json_depth:
        raise InputError(
            f"The JSON is nested deeper than the limit of {limits.max_json_depth} levels. "
            "A matrix is a list of rows of numbers."
        )
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        met = (hint for starts, hint in _HINTS.items() if error.doc.startswith(starts, error.pos))
        raise InputError(
            f"The JSON is not valid at line {error.lineno}, column {error.colno}: "
            f"{error.msg}.{''.join(met)}"
        ) from error


def _depth(raw: bytes) -> int:
    unescaped = raw.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in raw else raw
    marks = unescaped.translate(_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    steps = np.frombuffer(b"".join(marks.split(b'"')[::2]), np.int8)
    return int(steps.cumsum(dtype=np.int32).max(initial=0))
