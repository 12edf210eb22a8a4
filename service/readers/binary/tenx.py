"""10x Genomics' counts, genes × cells: Cell Ranger's folder as an archive, or its .h5."""

import re
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from service.readers.binary.arrays import checked_sparse, column_of, sparse_matrix
from service.readers.grid import ROW_NAMES, Grid, as_text, choose, several, text_array
from service.readers.reading import ReadContext, quote, quoted
from service.readers.text.lines import whole_text

PARTS = ("barcodes", "indptr")
"""What marks a group of an .h5 file as counts."""
_GENES = "Gene Expression"
# GEO puts a sample's name before each file's.
_MEMBER = re.compile(r"(.*)(matrix\.mtx|barcodes\.tsv|(?:features|genes)\.tsv)(?:\.gz)?")


def folders_in(names: Sequence[str]) -> dict[str, list[str]]:
    """The members of each folder: its barcodes, its genes and its matrix, in that order."""
    found: dict[str, list[str]] = {}
    for match in filter(None, map(_MEMBER.fullmatch, sorted(names))):
        found.setdefault(match[1].rstrip("/_.-"), []).append(match[0])
    return {name: each for name, each in found.items() if len(each) == 3 and ".mtx" in each[2]}


def read_folder(
    folders: dict[str, list[str]], unpack: Callable[[str], BinaryIO], context: ReadContext
) -> Grid:
    from service.readers.binary.scipy_files import load_matrix_market

    *tables, matrix = folders[_choose_run(list(folders), context)]
    barcodes, genes = (
        [line.split("\t") for line in whole_text(unpack(name), None).decode().splitlines() if line]
        for name in tables
    )
    return _grid(
        load_matrix_market(unpack(matrix), context),
        text_array([cells[0] for cells in barcodes]),
        text_array([cells[:2][-1] for cells in genes]),
        text_array([cells[2] if len(cells) > 2 else _GENES for cells in genes]),
        context,
    )


def read_groups(
    root: Any, names: list[str], read_array: Callable[[Any], Array], context: ReadContext
) -> Grid:
    """Cell Ranger 3 and later write the group `matrix`; version 2 writes one for each genome."""
    group = root[_choose_run(names, context)]

    def load(name: str) -> Array:
        return column_of(read_array(group[name]))

    shape = tuple(load("shape").tolist())
    context.limits.check_sparse(shape, 0)
    parts = [load("data"), load("indices"), load("indptr")]
    matrix = sparse_matrix("csc", parts, shape, context.limits)
    if "features" in group:
        genes, types = load("features/name"), load("features/feature_type")
    else:
        genes = load("gene_names")
        types = text_array([_GENES] * len(genes))
    return _grid(matrix, load("barcodes"), genes, types, context)


def _choose_run(names: list[str], context: ReadContext) -> str:
    if len(names) == 1:
        return names[0]
    if context.options.variable is None:
        raise several("matrices", map(quote, names), "variable")
    name = context.read_as["variable"] = names[choose(context.options.variable, names, "variable")]
    context.change(variable=None)
    return name


def _grid(matrix: Any, barcodes: Array, genes: Array, types: Array, context: ReadContext) -> Grid:
    context.read_as["format"] = "10x"
    if matrix.shape != (len(genes), len(barcodes)):
        raise InputError(
            f"The matrix is {matrix.shape[0]:,} × {matrix.shape[1]:,}, but there are "
            f"{len(genes):,} genes and {len(barcodes):,} barcodes. Send the files of one run."
        )
    matrix, kinds = checked_sparse(matrix), list(dict.fromkeys(as_text(types).tolist()))
    if len(kinds) > 1 or context.options.variable:
        # Antibody counts are on another scale, and would swamp the genes.
        wanted = context.options.variable or (_GENES if _GENES in kinds else kinds[0])
        kind = context.read_as["variable"] = kinds.pop(choose(wanted, kinds, "variable"))
        matrix, genes = matrix.tocsr()[types == kind], genes[types == kind]
        if not context.options.variable:
            context.warn(
                f"Only the features of type {quote(kind)} were read. For "
                f"{quoted(kinds)}, set the variable option."
            )
    names = as_text(barcodes).tolist()
    return Grid(matrix, names, annotations={ROW_NAMES: genes}, samples_in_columns=True)
