"""Users' files: reading data from one, and telling from its name how to write one."""

import io
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from algorithms.core.errors import InputError
from algorithms.core.validation import parse
from algorithms.data.dataset import Dataset
from service.readers import Limits, ReadOptions, can_crash_reader, read_data
from service.readers.binary.tenx import folders_in


def read_dataset(data: Any, options: Mapping[str, Any], labels: Any = None) -> Dataset:
    """As `read_data`, but in another process where a damaged file could crash the reader."""
    given = parse(ReadOptions, {name: each for name, each in options.items() if each is not None})
    data = _packed(data) if isinstance(data, Path) and data.is_dir() else data
    arguments = (data, given, Limits(), labels)
    is_risky = any(
        isinstance(each, Path | bytes) and can_crash_reader(each) for each in (data, labels)
    )
    reading = _read_in_helper(*arguments) if is_risky else read_data(*arguments)
    return Dataset(reading.table, reading.warnings)


def _read_in_helper(*arguments: Any) -> Any:
    from service.helpers.isolation import Helper

    helper = Helper()
    try:
        from service.settings import ApiSettings  # slow to import, so meanwhile the helper starts

        return helper.call(read_data, arguments, ApiSettings().helper_time_limit_seconds)
    finally:
        helper.kill()


def _packed(folder: Path) -> bytes:
    """Cell Ranger's folder as the archive in which it would be uploaded."""
    runs = folders_in([each.name for each in folder.iterdir()])
    if not runs:
        raise InputError(
            f"{folder} is a folder. Give a file, or a folder with 10x Genomics' matrix.mtx, "
            "barcodes.tsv and features.tsv."
        )
    content = io.BytesIO()
    with ZipFile(content, "w", strict_timestamps=False) as archive:
        for name in chain(*runs.values()):
            archive.write(folder / name, name)
    return content.getvalue()


def format_of[Format: str](path: Path, formats: Sequence[Format]) -> Format:
    """The one of these formats that a file's name ends in."""
    for format in formats:
        if path.suffix.lower() == f".{format}":
            return format
    endings = ", ".join(f".{format}" for format in formats)
    raise InputError(f"The name {path.name!r} does not tell a format; end it in one of {endings}.")
