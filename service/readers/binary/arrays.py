"""Arrays of any rank, and files that hold several under names."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.data.names import name_key
from service.readers.columns.labels import LABEL_NAMES
from service.readers.columns.orientation import GENES_HEADING, TRANSPOSE_REMEDY
from service.readers.grid import (
    Grid,
    choose,
    find_name,
    from_columns,
    is_whole,
    several,
    text_array,
)
from service.readers.options import Limits
from service.readers.reading import ReadContext, listing, quote

_LABEL_VARIABLES = (*LABEL_NAMES, "y", "gnd", "targets", "classes")
_NAME_VARIABLES = ("feature_names", "columns")
_MATRIX_WORD = re.compile(r"(?<![a-z])(x|data|images|features|fea)(?![a-z])|^x|x$")


@dataclass(frozen=True)
class Variable:
    """An array of a file, not yet read. `load` refuses one that is past the limits."""

    name: str
    shape: tuple[int, ...]
    is_numeric: bool
    load: Callable[[], Any]
    is_opaque: bool = False
    """Whether only the program that wrote it can read it; `load` then says what to do."""

    @property
    def rank(self) -> int:
        """0 for a scalar and 1 for a vector, however many axes of length 1 they have."""
        return sum(length != 1 for length in self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __str__(self) -> str:
        return f"{quote(self.name)} ({' × '.join(f'{length:,}' for length in self.shape) or 1})"


def matlab_object(name: str, kind: str) -> Variable:
    def refuse() -> None:
        raise InputError(
            f"{quote(name)} is a MATLAB {kind[:40]}, which only MATLAB can read. Save a table as "
            "CSV with writetable, or save a plain array, as table2array or cellstr gives."
        )

    return Variable(name, (), False, refuse, is_opaque=True)


def grid_of(array: Any, context: ReadContext) -> Grid:
    """One row for each sample, with images flattened and `transpose` applied."""
    if (fields := array.dtype.names) and array.ndim == 1:
        return from_columns(list(fields), [column_of(array[name]) for name in fields])
    if context.for_labels and array.dtype.kind in "bSUO":
        return from_columns(None, [column_of(array)])
    shape, transpose = array.shape, context.options.transpose
    if transpose and len(shape) > 1:
        array = array.T if len(shape) == 2 else np.moveaxis(array, -1, 0)
        context.read_as["transpose"] = True
    grid = matrix_grid(array)
    if len(shape) > 2:
        grid.image_shape = array.shape[1:]
        # MATLAB stacks images along the last axis.
        if transpose is None and (shape[0] == shape[1] != shape[-1] or shape[-1] > max(shape[:-1])):
            context.warn(
                f"The array of shape {shape} was read as {len(array):,} samples. If its last "
                "axis counts the samples, set transpose=true."
            )
    return grid


def matrix_grid(array: Any) -> Grid:
    """A dense or sparse array as it stands."""
    if not isinstance(array, np.ndarray):
        return Grid(checked_sparse(array))
    _check_real(array)
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"The array has shape {array.shape}. Give a row for each sample.")
    return Grid(array.reshape(len(array), -1))


def sparse_matrix(layout: str, parts: Sequence[Array], shape: Any, limits: Limits) -> Any:
    """From its values, and then its indices in the order that SciPy takes for that layout."""
    from scipy import sparse

    values, *indices = parts
    limits.check_sparse(shape, values.size)
    if len(shape) != 2:
        raise InputError(f"The sparse array has shape {shape}. Save a matrix.")
    has_pointers = layout in ("csr", "csc", "bsr")
    # SciPy would round fractions, and drop the values that the pointers leave out.
    are_whole = all(each.dtype.kind in "iu" for each in indices)
    if not are_whole or (has_pointers and indices[-1][-1] != len(values)):
        raise ValueError("its sparse matrix has damaged indices")
    build = getattr(sparse, f"{layout}_array")
    return build((values, tuple(indices)) if layout == "coo" else tuple(parts), shape=shape)


def checked_sparse(matrix: Any) -> Any:
    """As CSR or CSC, whichever it is nearer, once its indices are known to be sound."""
    _check_real(matrix)
    # SciPy's C loops trust them, and its own check passes any pointers that end in 0.
    if hasattr(matrix, "indptr"):
        if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
            raise ValueError("its sparse matrix has damaged indices")
        matrix.check_format(full_check=True)
    compressed = matrix.asformat("csc" if matrix.format == "csc" else "csr")
    return compressed.astype(np.float64, copy=False)  # which would sort a list of entries, slowly


def _check_real(array: Any) -> None:
    if array.dtype.kind not in "buif":
        kind = {"c": "complex numbers", "U": "text", "S": "text"}.get(array.dtype.kind)
        raise InputError(f"The array holds {kind or array.dtype.name}. Save it as real numbers.")


def column_of(array: Any) -> Array:
    """A vector as numbers, or as an object array of text and None."""
    if not isinstance(array, np.ndarray) or sum(length != 1 for length in array.shape) > 1:
        raise InputError(f"An array of shape {array.shape} is not one value a row. Give a vector.")
    if array.dtype.kind not in "SUO":
        _check_real(array)
        return array.reshape(-1).astype(np.int64 if array.dtype.kind == "b" else array.dtype)
    return text_array([_text(value) for value in array.reshape(-1).tolist()])


def _text(value: Any) -> str | None:
    if isinstance(value, np.ndarray):  # a cell of a MATLAB cell array
        value = value.item() if value.size else None
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return None if value is None else str(value)


def read_variables(variables: list[Variable], context: ReadContext) -> Grid:
    """The matrix that the options or the file plainly point to, with its labels."""
    matrix = _choose_matrix(variables, context)
    context.read_as["variable"] = matrix.name
    grid = grid_of(matrix.load(), context)
    others = [variable for variable in variables if variable is not matrix]
    _warn_of_genes_in_rows(grid, others, context)
    if chosen := context.label:
        found = find_name(chosen, [variable.name for variable in others])
        if found is not None:
            grid.labels = others[found].name, column_of(others[found].load())
            context.change(label=None)
        elif grid.position(chosen) is None:
            raise InputError(
                f"There is no variable {quote(chosen)} to take labels from. Give a column, or "
                f"one of: {listing(map(str, variables))}.",
                "/label",
            )
    elif context.guesses_label:
        _guess_labels(grid, _label_candidates(matrix, others), context)
    names = [each for each in others if name_key(each.name) in _NAME_VARIABLES and each.rank == 1]
    if len(names) == 1 and not grid.names and names[0].size == grid.n_columns:
        grid.names = [str(name) for name in column_of(names[0].load()).tolist()]
    return grid


def _choose_matrix(variables: list[Variable], context: ReadContext) -> Variable:
    if wanted := context.options.variable:
        return variables[choose(wanted, [variable.name for variable in variables], "variable")]
    usable = [each for each in variables if each.is_numeric or context.for_labels]
    matrices = [variable for variable in usable if variable.rank > 1]
    vectors = [variable for variable in usable if variable.rank == 1]
    opaque = [variable for variable in variables if variable.is_opaque][:1]
    candidates = (vectors if context.for_labels else matrices or vectors) or opaque
    if not candidates:
        held = listing(map(str, variables), 30) or "nothing"
        raise InputError(f"The file has no matrix of numbers. It holds {held}.")
    if len(candidates) > 1:
        raise several("arrays", map(str, variables), "variable")
    return candidates[0]


def _warn_of_genes_in_rows(grid: Grid, others: list[Variable], context: ReadContext) -> None:
    """A file may keep the names of the rows apart from the matrix."""
    if context.knows_orientation or context.for_labels or grid.n_rows == grid.n_columns:
        return
    for each in others:
        is_one_a_row = each.rank == 1 and each.size == grid.n_rows
        if is_one_a_row and GENES_HEADING.fullmatch(each.name.rpartition("/")[2][:80]):
            context.warn(f"The variable {each} has a gene for each row. {TRANSPOSE_REMEDY}")
            return


def _label_candidates(matrix: Variable, others: list[Variable]) -> list[Variable]:
    """Those named to match, as y_train is to x_train; failing that, those named as labels."""
    vectors = {name_key(each.name): each for each in others if each.rank == 1}
    folder, slash, name = name_key(matrix.name).rpartition("/")
    matching = dict.fromkeys(_MATRIX_WORD.sub(word, name, 1) for word in _LABEL_VARIABLES)
    for names in (matching, _LABEL_VARIABLES):
        paths = [folder + slash + each for each in names]
        if found := [vectors[path] for path in paths if path in vectors]:
            return found
    return []


def _guess_labels(grid: Grid, named: list[Variable], context: ReadContext) -> None:
    if len(named) != 1:
        return
    variable = named[0]
    if variable.size != grid.n_rows:
        remedy = f" {TRANSPOSE_REMEDY}" if variable.size == grid.n_columns else ""
        context.warn(
            f"The variable {variable} was not taken as labels, since the matrix has "
            f"{grid.n_rows:,} rows.{remedy}"
        )
        return
    values = column_of(variable.load())
    if values.dtype == object or is_whole(values.astype(np.float64)):
        grid.labels = variable.name, values
        context.warn_of_label(f"variable {quote(variable.name)}")
