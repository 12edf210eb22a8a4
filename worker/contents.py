"""Tables and results as the values of blobs, and back."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from algorithms.catalog import find_method
from algorithms.core.arrays import Array, Integers
from algorithms.core.errors import InputError
from algorithms.data.matrix import Matrix
from algorithms.data.table import Labels, Table, narrowest
from algorithms.results import Finished, Fitted, Result, embedding_columns, result_fields
from algorithms.spec import FitSpec
from worker.store.records import RESULT_PREFIX, DatasetRecord, JobRecord, Record, is_id_of
from worker.store.store import Store

_STATE_PREFIX = "state."
_MATRIX_PREFIX = "matrix."


def table_values(table: Table) -> dict[str, Any]:
    matrix, labels = table.matrix.values, table.labels
    parts = ("data", "indices", "indptr")
    arrays = {p: getattr(matrix, p) for p in parts} if table.matrix.is_sparse else {"dense": matrix}
    about = {
        "shape": table.matrix.shape,
        "columns": table.columns,
        "label": labels and {"name": labels.name, "classes": labels.classes},
        "annotations": list(table.annotations),
        "row_names": table.row_names,
        "image_shape": table.image_shape,
    }
    values = {"about": about, "codes": labels and labels.codes}
    for index, column in enumerate(table.annotations.values()):
        values[f"annotation.{index}"] = column if column.dtype.kind in "biuf" else column.tolist()
    return values | {_MATRIX_PREFIX + name: array for name, array in arrays.items()}


def result_values(result: Result) -> dict[str, Any]:
    fields = {RESULT_PREFIX + name: value for name, value in result.fields.items()}
    return fields | {_STATE_PREFIX + name: value for name, value in result.state.items()}


def kind_of(record_id: str) -> type[DatasetRecord | JobRecord]:
    return JobRecord if is_id_of(JobRecord.KIND, record_id) else DatasetRecord


def load_table(store: Store, source: str, with_matrix: bool = True) -> Table:
    """A dataset, or a job's embedding. Without the matrix, the table has rows but no columns."""
    record = store.get(kind_of(source), source)
    if isinstance(record, DatasetRecord):
        return _load_dataset(store, record, with_matrix)
    table = replace(load_rows(store, record), image_shape=None)
    if not with_matrix:
        return table
    embedding = load_fields(store, record, ["embedding"])["embedding"]
    columns = embedding_columns(record.method, embedding.shape[1])
    return replace(table, matrix=Matrix(narrowest(embedding)), columns=columns)


def load_rows(store: Store, job: JobRecord) -> Table:
    """The labels and annotations of the rows of a job's result."""
    assert job.source is not None
    table = load_table(store, job.source, with_matrix=False)
    if "rows" in job.result_fields:
        return table.take(load_fields(store, job, ["rows"])["rows"])
    return table


def load_fields(store: Store, job: JobRecord, names: Collection[str]) -> dict[str, Any]:
    stored = store.read(job, [RESULT_PREFIX + name for name in names])
    return {name: stored[RESULT_PREFIX + name] for name in names}


def stream_field(store: Store, job: JobRecord, name: str) -> Iterator[Array]:
    return store.blobs.stream(job.id, job.blob or "", RESULT_PREFIX + name, job.result_fields[name])


def load_result(store: Store, job: JobRecord, names: Collection[str] | None = None) -> Result:
    """The whole model, with all result fields or those of `names` that it has."""
    wanted = [name for name in job.result_fields if names is None or name in names]
    state = _load_prefixed(store, job, _STATE_PREFIX)
    return Result(load_fields(store, job, wanted), state, job.warnings, job.params)


def load_fitted(store: Store, job_id: str, with_extras: bool = True) -> Fitted:
    job, spec = store.get(JobRecord, job_id), store.spec(job_id)
    assert isinstance(spec, FitSpec)
    assert job.source is not None
    table = cache(partial(load_table, store, job.source))
    declared = result_fields(find_method(job.method)).values()
    names = [field.name for field in declared if with_extras or not field.extra]
    return Fitted(spec, load_result(store, job, names), store.summary(job.source), table)


def load_finished(store: Store, job: JobRecord) -> Finished:
    method = find_method(job.method)
    if job.operation == "fit":
        own = load_fitted(store, job.id)
        return Finished(own.spec, method, own.result, own.load_table, own)
    parent = load_fitted(store, job.parent) if job.parent else None
    table = cache(partial(load_table, store, job.source or ""))
    return Finished(store.spec(job.id), method, load_result(store, job), table, parent)


def load_clusters(store: Store, clustering: JobRecord, onto: JobRecord) -> Integers:
    """A clustering's label for each row of another job's result; -1 where it has none."""
    (n_rows, ours), (their_n_rows, theirs) = _trace(store, onto), _trace(store, clustering)
    labels = np.full(max(n_rows, their_n_rows), -1)
    labels[theirs] = load_fields(store, clustering, ["labels"])["labels"]
    # Data that was sent twice has two ids, so it is the number of rows that must agree.
    if n_rows != their_n_rows or labels[ours].max() < 0:
        raise InputError(
            "That job clustered other rows than this one's. Cluster the same dataset, or this "
            "job's embedding.",
            "/color",
        )
    return labels[ours]


def _trace(store: Store, record: DatasetRecord | JobRecord) -> tuple[int, Integers]:
    """The length of the dataset that a chain of jobs starts from, and its rows that are left."""
    if isinstance(record, DatasetRecord):
        n_rows = store.summary(record.id).n_rows
        return n_rows, np.arange(n_rows)
    source = record.source or ""
    n_rows, rows = _trace(store, store.get(kind_of(source), source))
    if "rows" in record.result_fields:
        rows = rows[load_fields(store, record, ["rows"])["rows"]]
    return n_rows, rows


def _load_prefixed(store: Store, record: Record, prefix: str) -> dict[str, Any]:
    stored = store.read(record, [name for name in record.manifest if name.startswith(prefix)])
    return {name.removeprefix(prefix): value for name, value in stored.items()}


def _load_dataset(store: Store, record: DatasetRecord, with_matrix: bool) -> Table:
    names = [n for n in record.manifest if with_matrix or not n.startswith(_MATRIX_PREFIX)]
    values = store.read(record, names)
    about, label = values["about"], values["about"]["label"]
    matrix: Any
    if not with_matrix:
        matrix = np.empty((about["shape"][0], 0))
    elif (matrix := values.get("matrix.dense")) is None:
        from scipy.sparse import csr_array  # slow to import, and dense data never needs it

        parts = tuple(values[_MATRIX_PREFIX + part] for part in ("data", "indices", "indptr"))
        matrix = csr_array(parts, shape=tuple(about["shape"]))
    annotations = {}
    for index, name in enumerate(about["annotations"]):
        column = values[f"annotation.{index}"]
        annotations[name] = np.array(column, object) if isinstance(column, list) else column
    return Table(
        Matrix(matrix),
        about["columns"],
        label and Labels(label["classes"], values["codes"], label["name"]),
        annotations,
        about["row_names"],
        about["image_shape"] and tuple(about["image_shape"]),
    )
