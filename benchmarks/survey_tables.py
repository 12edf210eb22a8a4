"""The survey's other half: each step from a mixed table to explained and scored rows."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import lowdim
from lowdim.result import Result
from tests import servers

type Timer = Callable[[Callable[[], Any]], str]

TABLES = {"small": (300, 6, 3), "large": (200_000, 20, 10), "wide": (1000, 5000, 100)}
"""Rows, columns of numbers, and columns of categories."""
COLUMNS = ["import", "client", "lowdim run"]
_FIT = {"n_clusters": 5, "prepare": {"encode": True, "standardize": True}}
_FLAGS = ["--param=n_clusters=5", "--prepare=encode", "--prepare=standardize"]


def mixed_table(n_rows: int, n_numbers: int, n_categories: int) -> pl.DataFrame:
    random, segments = np.random.default_rng(2), np.arange(n_rows) % 5
    numbers = random.normal(size=(5, n_numbers))[segments] + random.normal(size=(n_rows, n_numbers))
    words = np.array([f"level {letter}" for letter in "abcdefgh"])
    levels = random.integers(4, size=(n_categories, n_rows)) + segments
    return pl.DataFrame(
        {"id": [f"row {number}" for number in range(n_rows)]}
        | {f"amount {at}": column for at, column in enumerate(numbers.round(3).T)}
        | {f"choice {at}": words[column] for at, column in enumerate(levels)}
    )


def table_steps(url: str, folder: Path, shape: str, seconds: Timer) -> Iterable[list[str]]:
    """The command line's time is that of the whole command, which includes the fit."""
    table, file, model = mixed_table(*TABLES[shape]), folder / "table.csv", folder / "model.lowdim"
    table.write_csv(file)
    table.write_parquet(file.with_suffix(".parquet"))

    def command(*arguments: Any) -> str:
        return seconds(lambda: servers.lowdim(*arguments).check_returncode())

    def save_rows(name: str) -> Callable[[Result], Any]:
        return lambda result: result.save_rows(folder / name)

    run = partial(command, "run", "kmeans", file, *_FLAGS)
    steps: dict[str, tuple[Callable[[Result], Any], Callable[[], str]]] = {
        "profile": (Result.profile, partial(run, "--profile")),
        **{
            name: (save_rows(name), partial(run, "--rows", folder / name))
            for name in ("rows.csv", "rows.parquet", "rows.xlsx")
        },
        "model file": (lambda result: result.save(model), partial(run, "--model", model)),
        "new rows": (lambda result: result.apply(file), partial(command, "transform", model, file)),
    }
    with _engines(url) as engines:
        for each in (file, file.with_suffix(".parquet")):
            fits = [partial(engine.fit, "kmeans", each, **_FIT) for engine in engines]
            title = f"{each.suffix} → encode → k-means"
            yield [title, *map(seconds, fits), command("run", "kmeans", each, *_FLAGS)]
        results = [fit() for fit in fits]
        for title, (step, on_the_command_line) in steps.items():
            cells = [seconds(partial(step, result)) for result in results]
            yield [title, *cells, on_the_command_line()]


@contextmanager
def _engines(url: str) -> Iterator[list[Any]]:
    with lowdim.Client(url) as client:
        yield [lowdim, client]
        client.delete_uploads()
