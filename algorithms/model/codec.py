"""Tables and results as flat sets of named arrays and JSON values: the form that is stored."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.data.labels import Labels
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table

RESULT_PREFIX, STATE_PREFIX, MATRIX_PREFIX = "result.", "state.", "matrix."
_SPARSE_PARTS = ("data", "indices", "indptr")


def prefixed(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {prefix + name: value for name, value in values.items()}


class Section(Mapping[str, Any]):
    """The values whose names have a prefix, without it. None is read before it is asked for."""

    def __init__(self, prefix: str, values: Mapping[str, Any]) -> None:
        self._prefix, self._values = prefix, values

    def __getitem__(self, name: str) -> Any:
        return self._values[self._prefix + name]

    def __contains__(self, name: object) -> bool:
        return f"{self._prefix}{name}" in self._values

    def __iter__(self) -> Iterator[str]:
        return (n.removeprefix(self._prefix) for n in self._values if n.startswith(self._prefix))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def encode_result(fields: Mapping[str, Any], state: Mapping[str, Any]) -> dict[str, Any]:
    return prefixed(RESULT_PREFIX, fields) | prefixed(STATE_PREFIX, state)


def encode_table(table: Table) -> dict[str, Any]:
    matrix, labels = table.matrix, table.labels
    about: dict[str, Any] = {
        "shape": matrix.shape,
        "columns": table.columns,
        "label": labels and {"name": labels.name, "classes": labels.classes},
        "annotations": list(table.annotations),
        "row_names": table.row_names,
        "image_shape": table.image_shape,
        "kind": table.kind,
    }
    if table.dropped:
        about["dropped"] = table.dropped
    values = {"about": about, "codes": labels and labels.codes}
    for index, column in enumerate(table.annotations.values()):
        values[f"annotation.{index}"] = column if column.dtype.kind in "biuf" else column.tolist()
    arrays = {"dense": matrix.values, "shift": matrix.shift, "scale": matrix.scale}
    if matrix.is_sparse:
        arrays |= {"dense": None} | {part: getattr(matrix.values, part) for part in _SPARSE_PARTS}
    return values | prefixed(MATRIX_PREFIX, {n: a for n, a in arrays.items() if a is not None})


def decode_rows(values: Mapping[str, Any]) -> Table:
    """A table without its columns, for which the matrix is never read."""
    about, label = values["about"], values["about"]["label"]
    annotations = {}
    for index, name in enumerate(about["annotations"]):
        column = values[f"annotation.{index}"]
        annotations[name] = np.array(column, object) if isinstance(column, list) else column
    return Table(
        Matrix(np.empty((about["shape"][0], 0))),
        labels=label and Labels(label["classes"], values["codes"], label["name"]),
        annotations=annotations,
        row_names=about["row_names"],
        dropped=tuple(about.get("dropped", ())),
    )


def decode_table(values: Mapping[str, Any]) -> Table:
    about, arrays = values["about"], Section(MATRIX_PREFIX, values)
    if (numbers := arrays.get("dense")) is None:
        from scipy.sparse import csr_array  # slow to import, and dense data never needs it

        parts = tuple(arrays[part] for part in _SPARSE_PARTS)
        numbers = csr_array(parts, shape=tuple(about["shape"]))
    return replace(
        decode_rows(values),
        matrix=Matrix(numbers, arrays.get("shift"), arrays.get("scale")),
        columns=about["columns"],
        image_shape=about["image_shape"] and tuple(about["image_shape"]),
        kind=about.get("kind", "features"),
    )
