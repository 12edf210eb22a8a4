"""The package's face in Python: `fit`, and what can be done with its result."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.core.context import Callback
from algorithms.core.errors import InputError
from algorithms.core.validation import parse
from algorithms.data.dataset import Dataset
from algorithms.data.table import Table
from algorithms.methods.outputs import Output
from algorithms.model.chain import Model
from algorithms.model.options import Spec
from algorithms.model.rows import in_places
from algorithms.model.run import Data, Inputs, Run
from algorithms.operations.catalog import OPERATIONS, perform


class Solution(Mapping[str, Any]):
    """A fit's result fields by name, and the model behind them. It can be pickled."""

    def __init__(self, run: Run, threads: int | None = None) -> None:
        self.run, self.threads = run, threads
        self._handed_out: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._handed_out:
            value = self.run.fields[name]
            # A copy, so that changing it cannot change the model. No model reads an extra.
            declared = self.run.method.result_fields.get(name)
            is_shared = isinstance(value, np.ndarray) and not (declared and declared.extra)
            self._handed_out[name] = value.copy() if is_shared else value
        return self._handed_out[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.run.fields)

    def __len__(self) -> int:
        return len(self.run.fields)

    def __repr__(self) -> str:
        return f"<{self.run.method.name} with {', '.join(self)}>"

    def __reduce__(self) -> tuple[type, tuple[Run, int | None]]:
        return type(self), (self.run, self.threads)

    @property
    def params(self) -> dict[str, Any]:
        """The method's parameters, with the defaults filled in."""
        return dict(self.run.params)

    @property
    def warnings(self) -> list[str]:
        return list(self.run.warnings)

    def transform(self, data: Any, input: str | None = None) -> Array:
        """The embedding of new rows, or their labels for a clustering.

        A row that `prepare.missing` drops keeps its place, with NaN or the label -1.

        Args:
            data: Rows in the columns of the chain's source, in any form that `fit` takes.
            input: "source" or "parent", where the rows would fit the columns of both.
        """
        run = operate(self.run, "transform", as_data(data), self.threads, input=input)
        return placed_output(run.method.output, run.fields, run.inputs.summary.n_rows)

    def reconstruct(self, codes: Any, align_row: int | None = None) -> Floats:
        """Rows in the data's units.

        Args:
            codes: Coordinates in the embedding, a row for each row to rebuild.
            align_row: A row of the codes that shows the same training row. Columns whose sign
                differs there are flipped first.
        """
        run = operate(self.run, "reconstruct", as_data(codes), self.threads, align_row=align_row)
        rows: Floats = run.fields["reconstruction"]
        return rows

    def check(self, answer: Mapping[str, Any], **options: Any) -> dict[str, Any]:
        """Grade an answer, and return the verdict.

        Args:
            answer: Result fields as the student computed them.
            **options: `points`, `tolerance` and `accept`, as in the HTTP API.
        """
        run = operate(self.run, "check", self.run, self.threads, answer=answer, **options)
        return dict(run.fields)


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
    """Run a method, with every column of the data as a feature.

    >>> fit("pca", [[0, 0], [1, 1], [2, 2]], n_components=1)["eigenvalues"]
    array([2.])

    Args:
        method: A name from `METHODS`.
        data: An array, a sparse matrix, a data frame, a `Table` or an earlier solution.
        labels: A class for each row. They replace those of a `Table`.
        prepare: The steps before the method, such as `{"standardize": True}`.
        extras: Results that are computed only on request, such as "quality".
        seed: The same call with the same seed gives the same bytes.
        threads: How many threads share the work; all cores by default.
        callback: Hears of progress, and may raise `Stopped`.
        **params: The method's parameters.
    """
    members = {"params": params, "prepare": prepare or {}, "extras": extras, "seed": seed}
    spec = parse_spec("fit", {"method": method, **members})
    return Solution(perform(spec, Inputs(as_data(data, labels)), callback, threads), threads)


def operate(parent: Run | Model, name: str, data: Data, threads: int | None, **options: Any) -> Run:
    """Perform the named operation on a finished job or a saved model."""
    return perform(parse_spec(name, options), Inputs(data, parent), threads=threads)


def parse_spec(name: str, options: Mapping[str, Any]) -> Spec:
    """The named operation's spec, from options that may hold arrays and tuples."""
    operation = OPERATIONS[name]
    spec: Spec = parse(operation.options, as_plain(options)).as_type(operation.spec)
    return spec


def placed_output(output: Output, fields: Mapping[str, Any], n_rows: int) -> Array:
    """A job's answer for every row that it was given, with placeholders for those left out."""
    places = fields.get("rows", np.arange(n_rows))
    return in_places(fields[output.field], places, n_rows, output.placeholder)


def as_data(data: Any, labels: Any = None) -> Data:
    """What a job can run on, from any form that `fit` takes."""
    data = data.run if isinstance(data, Solution) else data
    if isinstance(data, Run | Dataset):
        if labels is not None:
            raise InputError(
                "A chain keeps its source's labels; give them to its first fit.", "/labels"
            )
        return data
    if isinstance(data, Table):
        return Dataset(data if labels is None else data.with_labels(labels))
    names = getattr(data, "columns", None)
    named = names is not None and all(isinstance(name, str) for name in names)
    return Dataset(Table.of(data, columns=names if named else None, labels=labels))


def as_plain(value: Any) -> Any:
    """Arrays and tuples as the lists that a request would hold."""
    if isinstance(value, Mapping):
        return {name: as_plain(member) for name, member in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_plain(member) for member in value]
    return value.tolist() if hasattr(value, "tolist") else value
