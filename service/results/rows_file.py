"""A job's rows table as a file. A workbook also has sheets that explain the results."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.annotations import as_date
from algorithms.data.names import unique_names
from algorithms.explanation.groups import cluster_groups
from algorithms.explanation.profile import DEFAULT_TOP, profile
from algorithms.methods.outputs import component_names
from algorithms.model.rows import as_column, rows_table
from algorithms.model.run import Run
from algorithms.preparation.selection import MISSING_CATEGORY
from service.results.table_formats import TableFormat, as_frame, encode_columns
from service.results.workbook import Sheet, Shown, as_workbook, check_fits_sheet

_MOST_WEIGHTS, _MOST_COMPONENTS = 2_000_000, 1000
_TRAITS_IN_SHORT = 5
_NEGLIGIBLE = 0.1
_EXCEL_DAY_OF_1970 = 25_569


class _Trait(NamedTuple):
    column: str
    state: str
    """Higher or lower, or a category."""
    inside: Shown
    outside: Shown
    strength: float
    sentence: str


def encode_rows_file(run: Run, others: Sequence[Run], features: bool, format: TableFormat) -> bytes:
    """The arguments are those of `rows_table`, and the file's format."""
    columns = rows_table(run, others, features)
    if format != "xlsx":
        return encode_columns(columns, format)
    check_fits_sheet(len(columns[0].values), len(columns))
    frame = as_frame(columns)
    named = [("Rows", Sheet(frame.columns, frame.iter_rows()))]
    for job in dict.fromkeys([*run.chain, *others]):
        named += [each for fit in _fits_behind(job) for each in _explanations(fit, fit is job)]
    names = unique_names(name for name, _ in named)
    return as_workbook({name: sheet for name, (_, sheet) in zip(names, named, strict=True)})


def _fits_behind(job: Run) -> list[Run]:
    """The job itself, or the fits that a transform went through. A saved model has none."""
    parent = job.inputs.parent
    if parent is None:
        return [job]
    return parent.chain[-len(job.stages) :] if isinstance(parent, Run) else []


def _explanations(fit: Run, has_same_rows: bool) -> Iterator[tuple[str, Sheet]]:
    if "labels" in fit.fields:
        with suppress(InputError):  # one cluster, or too many, leaves the rows worth having
            groups = profile(fit, cluster_groups(fit), DEFAULT_TOP, Context()).fields["groups"]
            rows_title = "Rows" if has_same_rows else "Training rows"
            yield "Clusters", _clusters_sheet(fit, groups, rows_title)
            yield "Profile", _profile_sheet(groups, rows_title)
    elif (weights := _column_weights(fit)) is not None:
        header = ["Column", *component_names(fit.method.name, weights.shape[1])]
        lines = zip(fit.model.last.selection.column_names(), weights.tolist(), strict=True)
        rows = ([name, *(Shown(each, "0.000") for each in line)] for name, line in lines)
        yield "Components", Sheet(header, rows)


def _clusters_sheet(fit: Run, groups: list[dict[str, Any]], rows_title: str) -> Sheet:
    n_rows, source = len(fit.fields["labels"]), fit.source.rows

    def named(indices: list[int]) -> str:
        if source.row_names is None:
            return ", ".join(f"row {index + 1}" for index in indices)
        names = as_column("name", source.annotations[source.row_names][indices])
        return ", ".join(map(str, as_frame([names])["name"]))

    lines = [
        (each["group"], each["size"], _in_short(each), named(each["typical_rows"][:3]))
        for each in groups
    ]
    if n_noise := n_rows - sum(each["size"] for each in groups):
        lines.append((-1, n_noise, "Rows in no cluster (noise)", ""))
    return Sheet(
        ["Cluster", rows_title, "Share", "What sets it apart", "Most typical"],
        [
            [group, Shown(size, "#,##0"), Shown(size / n_rows, "0.0%"), *words]
            for group, size, *words in lines
        ],
        is_report=True,
    )


def _profile_sheet(groups: list[dict[str, Any]], rows_title: str) -> Sheet:
    header = ["Cluster", rows_title, "Column", "Is", "In this cluster", "In the other rows"]
    rows = [
        [each["group"], Shown(each["size"], "#,##0"), *trait[:4], Shown(trait.strength, "0.00")]
        for each in groups
        for trait in _traits(each)
    ]
    return Sheet([*header, "Strength (0 to 1)"], rows, is_report=True)


def _in_short(group: dict[str, Any]) -> str:
    """Categories with the very same shares mostly say one thing, so the first stands for all."""
    distinct: dict[tuple[Shown, Shown], str] = {}
    for trait in _traits(group):
        if trait.strength >= _NEGLIGIBLE:
            distinct.setdefault((trait.inside, trait.outside), trait.sentence)
    return "\n".join([*distinct.values()][:_TRAITS_IN_SHORT]) or "No single column"


def _traits(group: dict[str, Any]) -> list[_Trait]:
    """The strongest first. A difference of shares is on the scale of |2 × auc − 1|."""
    traits = [*map(_column_trait, group["columns"]), *map(_category_trait, group["categories"])]
    return sorted(traits, key=lambda trait: -trait.strength)


def _column_trait(entry: dict[str, Any]) -> _Trait:
    name, means, signed = entry["name"], (entry["mean"], entry["rest_mean"]), 2 * entry["auc"] - 1
    if entry.get("is_date"):
        lower, higher, texts = "earlier", "later", [as_date(each) for each in means]
        shown = [Shown(each + _EXCEL_DAY_OF_1970, "yyyy-mm-dd") for each in means]
    else:
        places = _decimal_places(max(map(abs, means)))
        lower, higher, texts = "lower", "higher", [f"{each:,.{places}f}" for each in means]
        shown = [Shown(each, f"#,##0.{'0' * places}".rstrip(".")) for each in means]
    state = "about the same" if abs(signed) < _NEGLIGIBLE else higher if signed > 0 else lower
    sentence = f"{name} is {state}: on average {texts[0]}, against {texts[1]}"
    return _Trait(name, state, shown[0], shown[1], abs(signed), sentence)


def _category_trait(entry: dict[str, Any]) -> _Trait:
    column, share, rest = entry["column"], entry["share"], entry["rest_share"]
    value = MISSING_CATEGORY if entry["value"] is None else entry["value"]
    sentence = f"{column} is {value}: {share:.0%}, against {rest:.0%}"
    return _Trait(column, value, Shown(share, "0%"), Shown(rest, "0%"), share - rest, sentence)


def _decimal_places(size: float) -> int:
    """Enough for three significant digits."""
    return min(max(2 - math.floor(math.log10(size)), 0), 20) if size else 0


def _column_weights(fit: Run) -> Floats | None:
    """Columns × components, for a linear method, and in the columns before any `prepare.pca`."""
    link = fit.model.last
    for field in fit.method.fields:
        if sorted(field.axes) == ["column", "component"] and field.name in fit.fields:
            weights: Floats = fit.fields[field.name]
            weights = weights if field.axes[0] == "column" else weights.T
            count = weights.shape[1]
            if count > _MOST_COMPONENTS or link.selection.width * max(count, 2) > _MOST_WEIGHTS:
                return None
            axes = link.preparation.axes
            return weights if axes is None else axes.T @ weights
    return None
