"""The package's face in Python: `fit`, and what can be done with its result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from algorithms.core.arrays import Array, Floats
from algorithms.core.context import Callback
from algorithms.core.memory import check_memory, machine_memory
from algorithms.core.validation import parse
from algorithms.data.table import Table
from algorithms.plan import plan_fit
from algorithms.results import Fitted
from algorithms.run import Inputs, run
from algorithms.spec import CheckSpec, FitSpec, ReconstructSpec, Spec, TransformSpec


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Mapping[str, Any]):
    """A fit's result fields by name, and the model behind them."""

    fitted: Fitted
    threads: int | None = None

    def __getitem__(self, name: str) -> Any:
        return self.fitted.result.fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.fitted.result.fields)

    def __len__(self) -> int:
        return len(self.fitted.result.fields)

    def __repr__(self) -> str:
        return f"<{self.fitted.spec.method} with {', '.join(self)}>"

    @property
    def params(self) -> dict[str, Any]:
        return self.fitted.result.params or {}

    @property
    def warnings(self) -> list[str]:
        return self.fitted.result.warnings

    def transform(self, data: Any) -> Array:
        """The embedding of new rows, or their labels for a clustering."""
        placed: Array = self._run(TransformSpec(), _as_table(data))[self.fitted.method.output]
        return placed

    def reconstruct(self, codes: Any, align_row: int | None = None) -> Floats:
        spec = parse(ReconstructSpec, {"align_row": align_row})
        rows: Floats = self._run(spec, _as_table(codes))["reconstruction"]
        return rows

    def check(self, answer: Mapping[str, Any], **options: Any) -> dict[str, Any]:
        """Grade an answer; the options are `points`, `tolerance` and `accept`."""
        return self._run(parse(CheckSpec, {"answer": _plain(answer), **options}), None)

    def _run(self, spec: Spec, table: Table | None) -> dict[str, Any]:
        return run(spec, Inputs(table, self.fitted), threads=self.threads).fields


def fit(
    method: str,
    data: Any,
    labels: Any = None,
    *,
    prepare: Mapping[str, Any] | None = None,
    extras: Sequence[str] = (),
    seed: int = 0,
    threads: int | None = None,
    callback: Callback | None = None,
    **params: Any,
) -> Solution:
    """Run a method on an array, a sparse matrix, a data frame or a `Table`.

    >>> fit("pca", [[0, 0], [1, 1], [2, 2]], n_components=1)["eigenvalues"]
    array([2.])
    """
    members = {"params": params, "prepare": prepare or {}, "extras": extras, "seed": seed}
    spec = parse(FitSpec, _plain({"method": method, **members}))
    table = _as_table(data, labels)
    summary = table.summary()
    check_memory(plan_fit(spec, summary).memory_bytes, machine_memory())
    result = run(spec, Inputs(table), callback, threads)
    return Solution(Fitted(spec, result, summary, lambda: table), threads)


def _as_table(data: Any, labels: Any = None) -> Table:
    if isinstance(data, Table):
        return data
    names = getattr(data, "columns", None)
    named = names is not None and all(isinstance(name, str) for name in names)
    return Table.of(data, columns=names if named else None, labels=labels)


def _plain(value: Any) -> Any:
    """Arrays and tuples as the lists that a request would hold."""
    if isinstance(value, Mapping):
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    return value.tolist() if hasattr(value, "tolist") else value
