"""One neighbour search for all the trials of a sweep.

Trials are separate jobs. Each asks for the most neighbours that any of them needs, and a process
keeps the answer for the next trial, so no result depends on which process ran it.
"""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from algorithms.core.context import Context
from algorithms.core.validation import Strict
from algorithms.data.neighbors import NeighborGraph
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.method import AnyMethod
from algorithms.neighbors.frame import EXACT_SEARCH_ROWS
from algorithms.neighbors.graph import estimate_search, neighbor_graph
from algorithms.operations.operation import Plan


class SharedSearch(Strict):
    id: str
    count: int


_kept: dict[str, tuple[NeighborGraph, list[str]]] = {}
"""The last search of this process and its warnings, by its id."""


def share_search(trials: Sequence[Plan], method: AnyMethod, prepared: Summary) -> Sequence[Plan]:
    """The trials, planned to share a search where they can and it is worth it."""
    if not method.neighbors_needed or prepared.neighbors or prepared.n_rows <= EXACT_SEARCH_ROWS:
        return trials
    resolved = [method.resolved.model_validate(trial.params) for trial in trials]
    counts = [method.neighbors_needed(params, prepared) for params in resolved]
    if len({params.metric for params in resolved}) > 1 or not all(counts):
        return trials
    search = SharedSearch(id=uuid.uuid4().hex, count=max(counts))
    cost = estimate_search(prepared, search.count, resolved[0].metric)
    return [
        replace(
            trial,
            spec=trial.spec.model_copy(update={"search": search}),
            seconds=max(trial.seconds, cost.seconds),
            memory_bytes=trial.memory_bytes + cost.bytes,
        )
        for trial in trials
    ]


def with_shared_graph(table: Table, search: SharedSearch, params: Any, context: Context) -> Table:
    """A trial's prepared rows, with their graph."""
    if (found := _kept.get(search.id)) is None:
        forget_search()
        own, count = replace(context, warnings=[]), min(search.count, table.matrix.shape[0] - 1)
        found = _kept[search.id] = neighbor_graph(table, count, params.metric, own), own.warnings
    for warning in found[1]:
        context.warn(warning)
    return replace(table, neighbors=found[0])


def forget_search() -> None:
    """Give the memory back, once this process has moved on to other work."""
    _kept.clear()
