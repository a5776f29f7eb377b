"""Columns that a caller names, as the arguments that ``certify`` and ``compare`` share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from riskbound._base.labels import find_label, plain_label
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import quoted
from riskbound.metrics import Metric
from riskbound.tables.datasets import complete
from riskbound.tables.datasets.joined import JoinedTables


def read_labels(typed: Sequence[Any], column: np.ndarray) -> list[Any]:
    """Spell declared labels as the column does, unless two of them would then be one."""
    seen = [label for label, _ in Counter(column.tolist()).most_common()]
    plain = [plain_label(each.strip()) if isinstance(each, str) else each for each in typed]
    found = [find_label(each, seen) for each in typed]
    spelt = [own if match is None else match for own, match in zip(plain, found, strict=True)]
    return spelt if len(set(spelt)) == len(spelt) else plain


def read_probabilities(tables: JoinedTables, column: str, metrics: Sequence[Metric]) -> np.ndarray:
    """Return a column of scores, which must be probabilities if a metric needs those."""
    table = tables.holding(column, last=True)
    values = complete.numbers(table, column)
    for metric in metrics:
        if metric.needs == "probabilities":
            fix = (
                f"The {metric.quantity()} needs probabilities, not percentages or decision values."
            )
            complete.refuse_cells(
                table, column, (values < 0) | (values > 1), "is outside 0 to 1", fix
            )
    return values


def read_subgroups(
    tables: JoinedTables, names: Sequence[str], declared: Mapping[str, Sequence[Any]]
) -> dict[str, Any]:
    """Return ``by`` and ``levels``. Rows with no value are a subgroup of their own."""
    by = {}
    for name in names:
        table = tables.holding(name)
        labels = table.labels(name)
        if labels.dtype == object:
            labels = np.array(["(missing)" if each is None else each for each in labels], object)
        by[table.resolve(name)] = labels
    levels = {}
    for name, listed in declared.items():
        if (name := tables.holding(name).resolve(name)) not in by:
            raise Refusal(
                Option("levels"),
                "names {name}, so give that column to {by} as well.",
                name=quoted(name),
            )
        levels[name] = read_labels(listed, by[name])
    for name in by.keys() - levels.keys():
        complete.refuse_scattered(name, by[name])
    return {"by": by or None, "levels": levels or None}
