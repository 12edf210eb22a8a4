"""Which columns a fit reads, and which columns it makes of them."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from pydantic import BaseModel

from algorithms.core.errors import InputError
from algorithms.data.names import name_key, numbered_names
from algorithms.data.summary import SideRole, Summary
from algorithms.preparation.steps import Prepare

MISSING_CATEGORY = "(missing)"
_MOST_NAMED = 10


class Selection(BaseModel, frozen=True, defer_build=True):
    """Its output has the numeric columns first, then the dates, and then the indicators."""

    n_given: int
    """How many features the fit was given."""
    is_named: bool
    """Whether they had names. If not, new rows are matched by position."""
    numeric: list[str] | None
    """The numeric columns that are read; None for all the features of an unnamed table."""
    positions: list[int | None] | None = None
    """Where each stood among the features, or None for a side column. None for all, in order."""
    variable: list[int] | None = None
    """Which of them `top_variable` keeps, where `normalize` needs the others too."""
    dates: list[str] = []
    categories: dict[str, list[str | None]] = {}
    """Those of each categorical column, where None is the missing one."""

    @classmethod
    def of_features(cls, given: Summary) -> Selection:
        is_named = given.columns is not None
        return cls.model_construct(
            n_given=given.n_columns, is_named=is_named, numeric=given.columns
        )

    @property
    def n_numeric(self) -> int:
        return self.n_given if self.numeric is None else len(self.numeric)

    @property
    def n_indicators(self) -> int:
        return sum(map(len, self.categories.values()))

    @property
    def width(self) -> int:
        """How many columns it gives."""
        n_kept = self.n_numeric if self.variable is None else len(self.variable)
        return n_kept + len(self.dates) + self.n_indicators

    @property
    def reads_all_features(self) -> bool:
        return self.positions is None or len(set(self.positions) - {None}) == self.n_given

    @property
    def is_plain(self) -> bool:
        """Whether it gives the features as they are."""
        return self.positions is None and not (self.variable or self.dates or self.categories)

    def numeric_names(self) -> list[str]:
        return numbered_names(self.n_given) if self.numeric is None else self.numeric

    def column_names(self) -> list[str]:
        """Of the columns that it gives."""
        names = self.numeric_names()
        kept = names if self.variable is None else [names[at] for at in self.variable]
        indicators = [
            indicator_name(column, value)
            for column, values in self.categories.items()
            for value in values
        ]
        return [*kept, *self.dates, *indicators]

    def narrowed(self, kept: Sequence[int]) -> Selection:
        """Reading only those of the numeric columns."""
        names = self.numeric_names()
        positions = range(self.n_given) if self.positions is None else self.positions
        changes = {"numeric": [names[i] for i in kept], "positions": [positions[i] for i in kept]}
        return self.model_copy(update=changes)


def indicator_name(column: str, value: str | None) -> str:
    return f"{column}={MISSING_CATEGORY if value is None else value}"


def select(given: Summary, roles: Mapping[str, SideRole], steps: Prepare) -> Selection:
    """What `columns` and `encode` ask for. The categories are yet to be learnt from the rows."""
    selection = Selection.of_features(given)
    side = [name for name, role in roles.items() if role.is_encoded_by_default]
    if steps.columns is not None:
        selection, side = _select_named(selection, roles, steps)
    if steps.encode:
        dates = [name for name in side if roles[name].kind == "dates"]
        categories: dict[str, list[str]] = {name: [] for name in side if name not in dates}
        selection = selection.model_copy(update={"dates": dates, "categories": categories})
    if selection.n_numeric or selection.dates or selection.categories:
        if steps.normalize and not selection.n_numeric:
            raise InputError(
                "prepare.normalize scales a row's numeric columns, but none is in use.",
                "/prepare/normalize",
            )
        return selection
    if steps.encode:
        raise InputError(
            "The data has no numbers, categories or dates, but only identifiers and free text. "
            "To use such a column as categories, name it in prepare.columns.",
            "/prepare/columns",
        )
    raise InputError(
        "The data has no numeric column. Set prepare.encode to use its categories and dates.",
        "/prepare/encode",
    )


def listed(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(repr(name[:60]) for name in names[:_MOST_NAMED]) + more


class NameIndex:
    """Finds a name as it is written, or else whatever its case and padding. The first one wins."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = {name: index for index, name in reversed(list(enumerate(names)))}
        self._loose: dict[str, int] | None = None

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        if self._loose is None:
            self._loose = {name_key(each): index for each, index in self._exact.items()}
        return self._loose.get(name_key(name))

    def require(self, name: str, pointer: str) -> int:
        if (index := self.find(name)) is not None:
            return index
        close = get_close_matches(name[:100], self._names[:1000], 1)
        remedy = f"Did you mean {close[0]!r}?" if close else f"It has {listed(self._names)}."
        raise InputError(f"The data has no column {name[:100]!r}. {remedy}", pointer)


def _select_named(
    features: Selection, roles: Mapping[str, SideRole], steps: Prepare
) -> tuple[Selection, list[str]]:
    """The numeric columns that `columns` names, and the names of those to encode."""
    names = [*features.numeric_names(), *roles]
    index, n_features = NameIndex(names), features.n_given
    numeric: dict[int, str] = {}
    encoded: dict[int, str] = {}
    for number, asked in enumerate(steps.columns or ()):
        at = index.require(asked, pointer := f"/prepare/columns/{number}")
        if at in numeric or at in encoded:
            raise InputError(f"prepare.columns names {names[at]!r} twice.", pointer)
        kind = "numbers" if at < n_features else roles[names[at]].kind
        if kind == "numbers" or (kind == "label" and not steps.encode):
            numeric[at] = names[at]
        elif steps.encode:
            encoded[at] = names[at]
        else:
            raise InputError(
                f"The column {names[at]!r} holds {kind}; set prepare.encode to use it.",
                pointer,
            )
    positions = [at if at < n_features else None for at in numeric]
    changes = {"numeric": list(numeric.values()), "positions": positions}
    return features.model_copy(update=changes), list(encoded.values())
