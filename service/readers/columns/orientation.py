"""Which way the samples run: turns a grid whose columns they are, and warns where they may be."""

import re

import numpy as np

from algorithms.data.names import name_key
from algorithms.data.table import Table
from service.readers.columns.identifiers import COUNTER_NAME, ID_NAME, INDEX_NAME
from service.readers.grid import ROW_NAMES, Grid, as_text, is_whole, split_names, text_array
from service.readers.reading import ReadContext

TRANSPOSE_REMEDY = "If each column is a sample, set transpose=true."
# What featureCounts, kallisto and BED files put beside a gene's name.
_GENE_DESCRIPTION = re.compile(
    r"(?i:chr(om(osome)?)?|start|end|strand|\w{0,20}length|entrez\w*)|" + ID_NAME.pattern
)
GENES_HEADING = re.compile(
    r"(?i)#?(gene|probe|probeset|transcript|ensembl|entrez|hugo|otu)s?([\W_]?(gene|id|name|symbol))*"
    r"|id_ref"
)
# Accessions of the common databases and arrays, and the large families of symbols.
_GENE = re.compile(
    r"ENS[A-Z]{0,4}[GT]\d{6}|FBgn\d|WBGene\d|AT\dG\d{5}|Y[A-P][LR]\d{3}[CW]|[NX][MR]_\d{6}|ILMN_\d"
    r"|cg\d{8}|\S{1,40}_at$|(?i:(SLC\d+A|ZNF|ZFP|RP[LS]|TMEM|LINC|ABC[A-G]|C\d+orf)\d)"
    r"|(?i:(A1BG|A2M|ACTB|GAPDH|TP53|BRCA[12]|EGFR|MYC|XKR4|SOX\d+|CD\d+[A-Z])$)"
)
_SAMPLE = re.compile(
    r"GSM\d|[SED]RR\d{5}|TCGA[-.]|GTEX[-.]|.*[ACGT]{12}|(?i:.*\.(bam|cel)(\.gz)?$)"
    r"|(?i:(.*[\W_])?(sample|ctrl|control|trt|treated|untreated|wt|ko|rep)[\W_]?\d)"
)
_SAMPLED_NAMES = 500


def oriented(grid: Grid, context: ReadContext) -> Grid:
    """The grid with a row for each sample. Turning it swaps its header and its row names."""
    transpose = context.options.transpose
    is_wanted = grid.samples_in_columns if transpose is None else transpose
    if not (is_wanted and grid.n_columns) or "transpose" in context.read_as:
        return grid
    context.read_as["transpose"] = True
    has_names = _has_row_names(grid)
    row_names = grid.names_in(0) if has_names else grid.row_names
    names = None if row_names is None else [name or "" for name in as_text(row_names).tolist()]
    aside = _take_dropped(grid, names, context) | set(range(grid.n_index_columns or has_names))
    if described := sorted(_describing_columns(grid) - aside):
        context.warn(
            "These describe the file's rows, so they were not taken as samples: "
            f"{grid.name_columns(described, 12)}."
        )
    aside.update(described)
    samples = np.delete(np.arange(grid.n_columns), list(aside))
    flipped = Grid((grid.numbers[:, samples] if aside else grid.numbers).T, names)
    flipped.labels, flipped.decimal = grid.labels, grid.decimal
    about = ({ROW_NAMES: text_array(grid.names)} if grid.names else {}) | grid.column_annotations
    flipped.annotations = {name: values[samples] for name, values in about.items()}
    for column in grid.words.keys() - aside:
        for row in np.flatnonzero(grid.has_word(column)).tolist():
            if row not in flipped.words:
                flipped.words[row] = np.full(flipped.n_rows, None)
            flipped.words[row][np.searchsorted(samples, column)] = grid.words[column][row]
    return flipped


def _has_row_names(grid: Grid) -> bool:
    if grid.n_index_columns or _has_genes_in_rows(grid):
        return grid.row_names is None
    if 0 in grid.words:
        return grid.is_mostly_text(0)
    name = name_key(grid.names[0]) if grid.names else "x"
    return any(pattern.fullmatch(name) for pattern in (INDEX_NAME, ID_NAME, COUNTER_NAME))


def _take_dropped(grid: Grid, row_names: list[str] | None, context: ReadContext) -> set[int]:
    """The file's own columns that `drop` names. What is left of it names the turned columns."""
    wanted = list(split_names(context.options.drop, [*(grid.names or ()), *(row_names or ())]))
    if not wanted:
        return set()
    own = {name_key(name): column for column, name in enumerate(grid.names or ())}
    turned = set(map(name_key, row_names or ()))
    taken = {key for key in map(name_key, wanted) if key in own.keys() - turned}
    taken = {key for key in taken if not key.isdecimal()}  # an index counts the turned columns
    context.change(drop=",".join(name for name in wanted if name_key(name) not in taken) or None)
    return {own[key] for key in taken}


def _describing_columns(grid: Grid) -> set[int]:
    """Such as a gene's symbol and length, beside its counts."""
    names = enumerate(grid.names or ()) if _has_genes_in_rows(grid) else ()
    found = {at for at, name in names if _GENE_DESCRIPTION.fullmatch(name)}
    if grid.words:
        # A row without numbers is a text column of the turned table, such as its labels.
        is_numeric = ~np.isnan(grid.numbers).all(axis=1)
        half = is_numeric.sum() / 2
        found |= {at for at in grid.words if grid.has_word(at)[is_numeric].sum() > half}
    return found


def orientation_doubt(grid: Grid, context: ReadContext) -> str:
    """What in the names suggests that the samples are the columns, if anything."""
    if context.knows_orientation or context.options.kind == "distances":
        return ""
    if _has_genes_in_rows(grid):
        return f"The rows are named like genes. {TRANSPOSE_REMEDY}"
    names = (grid.names or [])[:_SAMPLED_NAMES]
    if sum(bool(_SAMPLE.match(name[:200])) for name in names) >= max(2, len(names) / 2):
        return f"The columns are named like samples. {TRANSPOSE_REMEDY}"
    return ""


def warn_of_shape(table: Table, context: ReadContext) -> None:
    n_rows, n_columns = table.matrix.shape
    is_wide = 1 < n_rows <= 10 and n_columns >= max(100, 20 * n_rows)
    if is_wide and not context.knows_orientation and not table.labels:
        context.warn(
            f"The matrix has {n_rows} rows (samples) and {n_columns:,} columns, so it may be "
            f"transposed. {TRANSPOSE_REMEDY}"
        )


def _has_genes_in_rows(grid: Grid) -> bool:
    if grid.names and GENES_HEADING.fullmatch(grid.names[0][:80]):
        # Under such a heading may also stand a probe's readings, or a few genes as classes.
        top = grid.words[0][:_SAMPLED_NAMES] if 0 in grid.words else grid.numbers_of(0)
        if 2 * len(set(top)) > len(top) and (0 in grid.words or is_whole(top)):
            return True
    names = grid.words.get(0) if grid.row_names is None else grid.row_names
    if names is None:
        return False
    sample = as_text(names[:: len(names) // _SAMPLED_NAMES + 1]).tolist()
    n_genes = sum(bool(name and _GENE.match(name)) for name in sample)
    return n_genes >= max(2, len(sample) / 30)
