"""Reading a data file in this process, or in another where a damaged one could crash the reader."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from algorithms.core.validation import parse
from algorithms.data.dataset import Dataset
from service.readers import Limits, ReadOptions, can_crash_reader, read_file


def read_dataset(path: Path, options: Mapping[str, Any], labels: Path | None = None) -> Dataset:
    given = parse(ReadOptions, {name: each for name, each in options.items() if each is not None})
    arguments = (path, given, Limits(), labels)
    if not any(can_crash_reader(file) for file in (path, labels) if file):
        reading = read_file(*arguments)
        return Dataset(reading.table, reading.warnings)
    from service.helpers.isolation import Helper

    helper = Helper()
    try:
        from service.settings import ApiSettings  # slow to import, so meanwhile the helper starts

        reading = helper.call(read_file, arguments, ApiSettings().helper_time_limit_seconds)
        return Dataset(reading.table, reading.warnings)
    finally:
        helper.kill()
