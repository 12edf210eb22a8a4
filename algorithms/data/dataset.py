"""The source of a chain of jobs."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from algorithms.data.annotations import side_roles
from algorithms.data.summary import SideRole, Summary
from algorithms.data.table import Table


class Dataset:
    """A table as it was given. A store's subclass loads each part only when it is asked for."""

    def __init__(self, table: Table, warnings: Sequence[str] = ()) -> None:
        self._table = table if table.source_rows is None else replace(table, source_rows=None)
        self.warnings = list(warnings)
        """What its reader had to guess."""
        self.id = secrets.token_hex(16)

    @cached_property
    def table(self) -> Table:
        return self._table

    @cached_property
    def rows(self) -> Table:
        """The rows' labels and annotations, without the matrix."""
        return self.table.without_columns()

    @cached_property
    def summary(self) -> Summary:
        return self.table.summary().model_copy(update={"side_roles": side_roles(self.table)})

    @cached_property
    def roles(self) -> dict[str, SideRole]:
        """Of the label and the annotations. A store of format version 1 did not record them."""
        recorded = self.summary.side_roles
        return side_roles(self.rows) if recorded is None else recorded
