"""Messages name a request's members. On the command line they name its flags instead."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from lowdim.errors import LowdimWarning
from service.plots import ScatterOptions
from service.readers import ReadOptions

_OPTION = "|".join([*ReadOptions.model_fields, *ScatterOptions.model_fields])
_OPTIONS = rf"(?:(?:{_OPTION})\b(?:,\ |\ and\ |\ or\ )?)+"
_MENTION = re.compile(
    rf"""(?<!\w)(?:
        '[^']*'(?!\w)  # a piece of the user's file, which stays as it is
        | (?P<group>prepare|params)\.(?P<member>\w+)(?:\ to\ "(?P<choice>\w+)")?
        | [Tt]he\ (?P<listed>{_OPTIONS})\ options?\b
        | [Tt]he\ upload\ options\ (?P<following>{_OPTIONS})
        | (?:^|(?<=\.\ ))(?P<subject>{_OPTION}|seed|by|top)(?=\ (?:is|should)\b)
        | (?P<option>{_OPTION})=(?P<switch>(?:true|false)\b)?
        | (?P<input>input:\ "source"\ or\ "parent")
    )""",
    re.VERBOSE,
)


def in_flags(message: str) -> str:
    """`prepare.pca` becomes `--prepare pca`, and `header=false` becomes `--no-header`."""
    return _MENTION.sub(_as_flag, message)


def print_warnings(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"Warning: {in_flags(message)}", file=sys.stderr)


@contextmanager
def printing_warnings() -> Iterator[None]:
    """Each of lowdim's warnings becomes one line, however many jobs issue it."""
    printed: set[str] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        print_warnings({str(message)} - printed)
        printed.add(str(message))

    with warnings.catch_warnings(action="always", category=LowdimWarning):
        warnings.showwarning = show
        yield


def _as_flag(mention: re.Match[str]) -> str:
    if mention["group"]:
        value = f"={mention['choice']}" if mention["choice"] else ""
        return f"--{mention['group'].removesuffix('s')} {mention['member']}{value}"
    if listed := mention["listed"] or mention["following"]:
        return re.sub(_OPTION, lambda name: _flag(name[0]), listed)
    if mention["subject"]:
        return _flag(mention["subject"])
    if name := mention["option"]:
        return {"true": _flag(name), "false": _flag(f"no_{name}")}.get(
            mention["switch"], f"{_flag(name)} "
        )
    return "--input source or --input parent" if mention["input"] else mention[0]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
