"""A finished job in a few lines of text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from algorithms.catalog import find_method
from algorithms.data.annotations import as_date
from algorithms.preparation.selection import MISSING_CATEGORY
from lowdim.frames import Origin
from lowdim.job import FinishedJob

_MOST_VALUES_SHOWN = 6
_MOST_TRAITS_SHOWN = 10
_MOST_CHARACTERS = 40


def summarize(job: FinishedJob, origin: Origin) -> str:
    """Its method and rows, its parameters, and its fields in brief."""
    title = find_method(job.method).title
    head = title if job.operation == "fit" else f"{title}, {job.operation}"
    if origin.shape:
        n_rows, n_columns = origin.shape
        n_used = job.count_rows() or n_rows
        share = f"{n_used:,} of " if n_used < n_rows else ""
        given = f", from {origin.through}" if origin.through else f" × {n_columns:,} columns"
        head += f": {share}{n_rows:,} rows{given}"
    if job.operation == "profile":
        return "\n".join([head, *_aligned(_profile_lines(job.fields["groups"]))])
    params = [f"{name}={_brief(v)}" for name, v in job.params.items() if v not in (None, [])]
    body = _sweep_lines(job) if job.operation == "sweep" else _field_lines(job.fields)
    return "\n".join([head, ", ".join(params), "", *_aligned(body)])


def _field_lines(fields: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for name, value in fields.items():
        if name == "labels":
            sizes = np.bincount(value[value >= 0]).tolist()
            noise = len(value) - sum(sizes)
            listed = _brief([f"{size:,}" for size in sizes]) or "none"
            yield name, f"cluster sizes {listed}" + (f"; {noise:,} in none" if noise else "")
        else:
            yield name, _brief(value)


def _sweep_lines(job: FinishedJob) -> Iterator[tuple[str, ...]]:
    fields = job.fields
    yield job.swept or "value", fields["criterion"], ""
    for value, score in zip(fields["values"], fields["scores"], strict=True):
        mark = "recommended" if value == fields["recommended"] else ""
        yield _brief(value), "failed" if score is None else _brief(score), mark


def _profile_lines(groups: Iterable[Mapping[str, Any]]) -> Iterator[tuple[str, ...]]:
    for group in groups:
        yield "", "", ""
        yield f"Group {_brief(group['group'])}: {group['size']:,} rows", "here", "rest"
        for each in group["columns"][:_MOST_TRAITS_SHOWN]:
            shown = as_date if each.get("is_date") else _amount
            yield f"  {_brief(each['name'])}", shown(each["mean"]), shown(each["rest_mean"])
        for each in group["categories"][:_MOST_TRAITS_SHOWN]:
            value = MISSING_CATEGORY if each["value"] is None else each["value"]
            category = f"{_brief(each['column'])} = {_brief(value)}"
            yield f"  {category}", f"{each['share']:.0%}", f"{each['rest_share']:.0%}"


def _aligned(lines: Iterable[Sequence[str]]) -> list[str]:
    table = list(lines)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in table]


def _amount(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.3g}"


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return " × ".join(f"{length:,}" for length in value.shape) + " matrix"
    if not isinstance(value, list | np.ndarray):
        text = "".join(each if each.isprintable() else " " for each in str(value))
        return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"
    if len(value) and isinstance(value[0], list):
        return f"{len(value):,} × {len(value[0]):,} matrix"
    if len(value) <= _MOST_VALUES_SHOWN:
        return ", ".join(map(_brief, value))
    first = ", ".join(map(_brief, value[:3]))
    return f"{first}, … {_brief(value[-1])} ({len(value):,} values)"
