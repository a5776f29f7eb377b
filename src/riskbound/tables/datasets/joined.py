"""One model's outputs, from one table or from several that are joined by item id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from riskbound._base.labels import fold, plain_label
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.words import listing, quoted
from riskbound.evaluation.pairing import match_items
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.result_files import ResultFile
from riskbound.tables.table import Table


@dataclass(frozen=True)
class JoinedTables:
    """Tables whose rows are the same items in the same order."""

    tables: list[Table]

    @classmethod
    def join(
        cls,
        files: Sequence[ResultFile],
        item: str | None,
        where: Mapping[str, object],
        group: str | None,
        if_repeated: str = "",
    ) -> "JoinedTables":
        """Keep the rows that have each value in ``where``, and join them on ``item``."""
        if files[0].is_log:
            if len(files) > 1:
                raise Refusal(
                    f"These are logs of several models: {listing(f.name for f in files)}.",
                    "Choose one with {where}, or use riskbound compare.",
                    where=Option("where", {"model": [files[0].name]}, "where={'model': NAME}"),
                )
            item = "item"
        tables = [file.table for file in files]
        for column, value in where.items():
            cls(tables).holding(column)
            tables = [_keep(t, column, str(value)) if t.find(column) else t for t in tables]
        if item is None:
            if len(tables) > 1:
                raise Refusal("Several files are joined by id.", "Name its column with {item}.")
            return cls(tables)
        ids = {table.name: complete.item_ids(table, item) for table in tables}
        if len(tables) == 1 and group is not None:
            _check_within_groups(tables[0], item, group)
            return cls(tables)
        fix = Message(
            "If they are repeats of one item, put them in one file and pass {groups}. If they are "
            "from several models, choose one with {where}, or use riskbound compare.",
            groups=Option("groups", item),
        )
        orders = match_items(ids, if_repeated=if_repeated or fix)
        return cls([table.take(orders[table.name]) for table in tables])

    def holding(self, column: str, *, last: bool = False) -> Table:
        """Return the first table that has ``column``, or the last."""
        found = [table for table in self.tables if table.find(column)]
        if not found and len(self.tables) > 1:
            names = dict.fromkeys(name for table in self.tables for name in table.columns)
            raise Refusal(f"No file has a column {quoted(column)}. They have {listing(names)}.")
        if not found:
            self.tables[0].resolve(column)
        return found[-1 if last else 0]

    @property
    def notes(self) -> list[str]:
        """What was skipped or assumed in reading."""
        return list(dict.fromkeys(text for table in self.tables for text in table.notes))


def _check_within_groups(table: Table, item: str, group: str) -> None:
    """An item may repeat, so long as its rows are all in one group."""
    pairs = list(zip(complete.item_ids(table, item), complete.groups(table, group), strict=True))
    home = dict(reversed(pairs))
    strays = np.array([home[item_id] != unit for item_id, unit in pairs])
    regroup = Option("groups", item)
    fix = Message("Those groups are not independent. Fix the ids, or pass {it}.", it=regroup)
    complete.refuse_cells(table, item, strays, f"comes again under another {quoted(group)}", fix)


def _keep(table: Table, column: str, value: str) -> Table:
    spellings = table.column(column).spellings
    wanted = plain_label(fold(value))
    is_kept = spellings.spread([plain_label(fold(t)) == wanted for t in spellings.texts], bool)
    if not is_kept.any():
        raise Refusal(
            f"No row of {table.name} has {quoted(value)} in {quoted(column)}. It holds "
            f"{listing(spellings.texts)}."
        )
    return table.take(np.flatnonzero(is_kept))
