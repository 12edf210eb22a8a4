"""LIBSVM and SVMlight: on each line a label, then `index:value` for the values that are not 0."""

import math
import re
from typing import BinaryIO

import numpy as np
from scipy import sparse

from algorithms.core.errors import InputError
from service.readers.columns.notation import typed_column
from service.readers.grid import Grid
from service.readers.reading import ReadContext, quote
from service.readers.text.cells import parse_cells
from service.readers.text.lines import NEWLINE, raw_blocks

_LINE = re.compile(
    rb"\s*+(?P<label>[^\s:#]++(?!:))?(?:\s++qid:\d++)?"
    rb"(?P<pairs>(?:\s*+\d{1,12}+:(?:[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?|nan)(?![^\s#]))*+)"
    rb"\s*+(?:#.*)?"
)
_ONE_CELL_A_LINE = bytes.maketrans(b": \t\v\f", b"\n" * 5)


def read_libsvm(file: BinaryIO, context: ReadContext) -> Grid:
    labels, lengths, parts, n_lines, n_stored = [], [], [], 0, 0
    for block in raw_blocks(file, context.options.encoding):
        pairs = []
        for line in block.splitlines():
            n_lines += 1
            if not (match := _LINE.fullmatch(line)):
                raise InputError(
                    f"Line {n_lines}, {quote(line.decode())}, is not a label and index:value "
                    "pairs, as LIBSVM's other lines are. Correct it."
                )
            if match["label"] or match["pairs"]:
                labels.append((match["label"] or b"").decode())
                lengths.append(match["pairs"].count(b":"))
                pairs.append(match["pairs"])
        codes = np.frombuffer(b" ".join([b"", *pairs]).translate(_ONE_CELL_A_LINE), np.uint8)
        is_end = codes == NEWLINE
        parts.append(parse_cells(codes[1:][~(is_end[1:] & is_end[:-1])]))
        n_stored += len(parts[-1]) // 2
        context.limits.check_sparse((len(labels),), n_stored)
    indices, values = np.concatenate(parts).reshape(-1, 2).T
    highest = int(indices.max())
    first, last = _index_range(int(indices.min()), highest, context)
    shape = len(labels), max(last, highest) - first + 1
    context.limits.check_sparse(shape, n_stored)
    columns = indices.astype(np.int64) - first
    matrix = sparse.csr_array((values.copy(), columns, np.cumsum([0, *lengths])), shape)
    matrix.sum_duplicates()
    if matrix.nnz < n_stored:
        row = int((np.diff(matrix.indptr) != lengths).argmax())
        raise InputError(f"Row {row + 1} gives one index twice. Correct it.")
    if last < highest:
        context.warn(f"The values with an index above {last} were left out.")
        matrix = matrix[:, : last - first + 1]
    is_full = math.prod(matrix.shape) <= min(2 * n_stored, context.limits.max_cells)
    # As an annotation, it becomes the labels unless it is the target of a regression.
    annotations = {"label": typed_column(labels)} if any(labels) else {}
    return Grid(matrix.toarray() if is_full else matrix, annotations=annotations)


def _index_range(lowest: int, highest: int, context: ReadContext) -> tuple[int, int]:
    # The format counts from 1, but scikit-learn writes from 0.
    indices = context.read_as["indices"] = context.options.indices or f"{min(lowest, 1)}-{highest}"
    first, last = map(int, indices.split("-"))
    if lowest < first:
        raise InputError(
            "The file has the index 0. Start the indices option at 0, for a model's training "
            "file too.",
            "/indices",
        )
    return first, last
