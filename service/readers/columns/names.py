"""What the name of a column or a row says about it."""

import re

from algorithms.data.names import name_key
from service.readers.grid import Grid, as_text, is_whole

LABEL_NAMES = ("label", "labels", "class", "target")
CLASS_NAMES = (*LABEL_NAMES, "cluster", "group", "category", "species", "digit")
# What pandas, R and readr call a column of row names, as keys.
INDEX_NAME = re.compile(r"|unnamed: 0(\.\d)?|\.\.\.1|rownames|row\.names|__index_level_0__")
_OWNERS = "row|user|cust(omer)?|client|patient|subject|sample|cell|gene|item|product|order"
# Spelled out, since "lipid" and "valid" are not identifiers.
_ID = "id(entifier|number|num|no|nr)?"
ID_NAME = re.compile(
    rf"(?i:(.{{0,80}}[\W_]|{_OWNERS})?{_ID}|id[\W_].{{0,80}})|.{{0,80}}[a-z](Id|ID)"
)
# A heat index and a count of cases are measurements, so these need more evidence.
COUNTER_NAME = re.compile(r"(?i)(.{0,80}[\W_])?(index|idx)|row|no\.?|nr\.?|#|obs|sample|case")
SUBJECT_NAME = re.compile(
    r"(?i)(subject|patient|participant|respondent|customer|serial|record|zip)"
    r"([\W_]?(no\.?|nr\.?|num|number|code))?"
)
# As in EmployeeNumber, but also in copy number, so the values must not repeat.
NUMBERING_NAME = re.compile(
    r"(?i:.{1,80}[\W_](no|nr|number|code)\.?)|.{0,80}[a-z](No|Nr|Number|Code)"
)
NAMES_HEADING = re.compile(rf"(?i)|name|country|site|(({_OWNERS})[\W_]?)?id|{_OWNERS}")
# What featureCounts, kallisto and BED files put beside a gene's name.
GENE_DESCRIPTION = re.compile(r"(?i)chr(om(osome)?)?|start|end|strand|\w{0,20}length|entrez\w*")

_GENES_HEADING = re.compile(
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


def is_label_name(name: str) -> bool:
    return name_key(name) in LABEL_NAMES


def is_genes_heading(name: str) -> bool:
    return bool(_GENES_HEADING.fullmatch(name[:80]))


def has_genes_in_rows(grid: Grid) -> bool:
    if grid.names and is_genes_heading(grid.names[0]):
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


def has_samples_in_columns(grid: Grid) -> bool:
    names = (grid.names or [])[:_SAMPLED_NAMES]
    return sum(bool(_SAMPLE.match(name[:200])) for name in names) >= max(2, len(names) / 2)
