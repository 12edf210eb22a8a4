"""Users' files: reading data from one, and telling from its name how to write one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from algorithms.core.errors import InputError
from algorithms.core.validation import parse
from algorithms.data.dataset import Dataset
from service.readers import Limits, ReadOptions, can_crash_reader, read_object

Format = TypeVar("Format", bound=str)


def read_dataset(data: Any, options: Mapping[str, Any], labels: Any = None) -> Dataset:
    """As `read_object`, but in another process where a damaged file could crash the reader."""
    given = parse(ReadOptions, {name: each for name, each in options.items() if each is not None})
    arguments = (data, given, Limits(), labels)
    if not any(isinstance(each, Path) and can_crash_reader(each) for each in (data, labels)):
        reading = read_object(*arguments)
        return Dataset(reading.table, reading.warnings)
    from service.helpers.isolation import Helper

    helper = Helper()
    try:
        from service.settings import ApiSettings  # slow to import, so meanwhile the helper starts

        reading = helper.call(read_object, arguments, ApiSettings().helper_time_limit_seconds)
        return Dataset(reading.table, reading.warnings)
    finally:
        helper.kill()


def format_of(path: Path, formats: Sequence[Format]) -> Format:
    """The one of these formats that a file's name ends in."""
    for format in formats:
        if path.suffix.lower() == f".{format}":
            return format
    endings = ", ".join(f".{format}" for format in formats)
    raise InputError(f"The name {path.name!r} does not tell a format; end it in one of {endings}.")
