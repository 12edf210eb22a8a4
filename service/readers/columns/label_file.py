"""A second file: one label a row, or a sample sheet that describes the rows by name."""

from dataclasses import replace

import numpy as np

from algorithms.core.arrays import Array, Integers
from algorithms.core.errors import InputError
from algorithms.data.names import name_key, unique_names
from algorithms.data.table import Table
from service.readers.columns.dates import with_iso_dates
from service.readers.columns.identifiers import INDEX_NAME
from service.readers.columns.labels import LABEL_NAMES, could_be_classes, is_label_name, make_labels
from service.readers.grid import (
    Grid,
    all_differ,
    as_text,
    counts_rows,
    decoded,
    find_name,
    is_whole,
)
from service.readers.reading import ReadContext, quote, quoted


def with_label_file(table: Table, sheet: Grid, wanted: str | None, context: ReadContext) -> Table:
    """`wanted` names the sheet's column of labels. A text file's header is still its first row."""
    columns = _aligned_columns(table, sheet, context)
    names = list(columns)
    if wanted is None:
        name = names[0]
        if len(names) > 1:
            classes = (name for name in names if could_be_classes(columns[name]))
            name = next(filter(is_label_name, names), next(classes, name))
            context.warn(
                f"Its column {quote(name)} gave the labels; the label option can name another."
            )
    elif (found := find_name(wanted, names)) is not None:
        name = names[found]
    else:
        raise InputError(
            f"There is no column {quote(wanted)}. Give either the labels or the label option, "
            f"unless the option names one of these: {quoted(names)}.",
            "/label",
        )
    labels = make_labels(name, columns.pop(name), context)
    unique = unique_names(columns, [*table.annotations, *(table.columns or ())])
    annotations = {
        name: with_iso_dates(name, values, context)
        for name, values in zip(unique, columns.values(), strict=True)
    }
    return replace(table, labels=labels, annotations={**table.annotations, **annotations})


def _aligned_columns(table: Table, sheet: Grid, context: ReadContext) -> dict[str, Array]:
    """The sheet's columns, without its ids, in the order of the table's rows."""
    n_rows = table.matrix.shape[0]
    if sheet.n_rows == 1 and sheet.n_columns == n_rows > 1 and not sheet.names:
        if not sheet.words:
            return {"label": np.asarray(sheet.numbers).reshape(-1)}
        return {"label": np.array([sheet.values_of(at).item() for at in range(n_rows)], object)}
    if sheet.n_columns > 2 and not (sheet.words or sheet.names):
        raise _not_labels(sheet)
    cells = [sheet.values_of(column) for column in range(sheet.n_columns)]
    match = _match_by_name(table, sheet)
    is_top_spare = 0 not in match[1] if match else sheet.n_rows == n_rows + 1
    may_have_header = sheet.lines is not None and not sheet.names and is_top_spare
    has_header = may_have_header and _is_like_header(cells)
    if match:
        context.warn("Its rows were matched to the data's by their names.")
    key, rows = match or _match_by_position(sheet, cells, has_header, n_rows, context)
    header = [as_text(column[:1])[0] or "" for column in cells] if has_header else sheet.names
    if has_header and sheet.n_columns == 1:
        context.warn(f"Its first line, {quote(cells[0][0])}, was taken as a header.")
    kept = [column for column in range(sheet.n_columns) if column != key]
    if len(kept) > 1 and header:
        kept = [at for at in kept if at or not INDEX_NAME.fullmatch(name_key(header[0]))]
    names = [(header and header[column]) or sheet.name_of(column) for column in kept]
    columns = {}
    for name, column in zip(unique_names(names), kept, strict=True):
        # The header alone may have made text of a column of numbers.
        is_text = column in sheet.words and sheet.has_word(column)[int(has_header) :].any()
        values = cells[column] if is_text or sheet.lines is None else sheet.numbers_of(column)
        columns[name] = decoded(rows, values)
    return columns if len(kept) > 1 or (match and header) else {"label": columns[names[0]]}


def _match_by_name(table: Table, sheet: Grid) -> tuple[int, Integers] | None:
    """The sheet's column of ids, and its row for each of the table's; -1 where it has none."""
    if sheet.n_columns < 2:
        return None
    columns = {0, *sheet.words, *range(sheet.n_columns if sheet.names else 0)}
    ids = {at: _keys(values) for at in sorted(columns) if all_differ(values := sheet.values_of(at))}
    # Another column of the data names its rows too if the sheet has ids under the same header.
    shared = {name_key(sheet.names[at]) if sheet.names else ids[at][0]: at for at in ids}
    pairs = [(table.annotations[table.row_names], at) for at in ids if table.row_names]
    for name, values in table.annotations.items():
        if name_key(name) in shared:
            pairs.append((values, shared[name_key(name)]))
    for column, name in enumerate(() if table.matrix.is_sparse else table.columns or ()):
        if name_key(name) in shared and is_whole(values := table.matrix.values[:, column]):
            pairs.append((values, shared[name_key(name)]))
    matches = [(names, at, _places(names, ids[at])) for names, at in pairs]
    if not any((rows >= 0).any() for _, _, rows in matches):
        return None
    names, column, rows = max(matches, key=lambda match: int((match[2] >= 0).sum()))
    n_found = int((rows >= 0).sum())
    # A sheet may describe only some of the rows; one of its own may be its header.
    is_partial = sheet.n_rows < len(rows) and n_found >= sheet.n_rows - 1
    if n_found == len(rows) or is_partial:
        return column, rows
    if counts_rows(sheet.numbers_of(column)[1:]):
        return None  # numbers that merely count the sheet's own rows
    raise InputError(
        "It names some of the data's rows, but not "
        f"{quoted(names[rows < 0].tolist(), 5)}. Correct the names, or send "
        "one column of labels in the order of the rows."
    )


def _places(names: Array, ids: list[str]) -> Integers:
    place = {key: row for row, key in enumerate(ids) if key}
    return np.array([place.get(key, -1) for key in _keys(names)])


def _keys(names: Array) -> list[str]:
    keys = (name_key(name or "") for name in as_text(names).tolist())
    return [key.lstrip("0") or "0" if key.isdecimal() else key for key in keys]


def _is_like_header(columns: list[Array]) -> bool:
    """Text labels look like their header, except that it does not come again."""
    tops = [column[0] for column in columns]
    has_blank_corner = len(tops) > 1 and (tops[0] is None or tops[0] != tops[0])
    is_new = (isinstance(each[0], str) and each[0] not in each[1:].tolist() for each in columns)
    return has_blank_corner or any(is_new)


def _match_by_position(
    sheet: Grid, cells: list[Array], has_header: bool, n_rows: int, context: ReadContext
) -> tuple[int | None, Integers]:
    """The sheet's own column of names, if it has one, and its row for each of the table's."""
    n_labels, top = sheet.n_rows - has_header, cells[-1][0]
    is_heading = isinstance(top, str) and name_key(top) in (*LABEL_NAMES, "x", "y")
    if n_labels == n_rows > 3 and not has_header and is_heading and _is_like_header(cells[-1:]):
        n_labels -= 1
    if n_labels != n_rows:
        raise InputError(f"There are {n_labels:,} labels for {n_rows:,} rows; give one a row.")
    rows = np.arange(n_rows) + int(has_header)
    if sheet.n_columns == 1:
        return None, rows
    is_named = 0 in sheet.words and sheet.has_word(0)[-1] and all_differ(cells[0])
    has_ids = is_named or sheet.n_index_columns or counts_rows(sheet.numbers_of(0)[1:])
    if not (has_ids or has_header or sheet.names):
        raise _not_labels(sheet)
    context.warn("Its rows were matched to the data's by position, since they share no names.")
    return 0 if has_ids and (sheet.n_columns == 2 or not is_named) else None, rows


def _not_labels(sheet: Grid) -> InputError:
    return InputError(
        f"It holds {sheet.n_rows:,} × {sheet.n_columns:,} values. Give one column, with one label "
        "a row, or a table with a header."
    )
