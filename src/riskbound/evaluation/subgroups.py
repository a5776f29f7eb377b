"""The populations that claims are made about, and each one's share of the failure budget."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Codes, Subset, Vector, as_column, factorise
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import list_some
from riskbound.certificate.assumptions import ONE_LEVEL
from riskbound.metrics import Metric
from riskbound.metrics.gap import Levels
from riskbound.sampling import Design

MAX_SUBGROUPS = 1000
LEFT_OUT = "subgroups_left_out"  # the key among what a certificate measured


def subgroup_columns(by: Any, n_rows: int) -> dict[str, Vector]:
    """Check the columns of ``by``."""
    return {name: as_column(values, f"by ({name})", n_rows) for name, values in named_columns(by)}


def named_columns(by: Any) -> list[tuple[str, Any]]:
    """Return the columns of ``by`` (None, an array, a series, a frame or a dict), with names."""
    if by is None:
        return []
    if isinstance(by, Mapping):
        named = list(by.items())
    elif hasattr(by, "columns"):
        named = [(name, by[name]) for name in by.columns]
    elif isinstance(by, str):
        raise Refusal(f"by takes a column's values, not its name: by=table[{by!r}].")
    else:
        named = [(getattr(by, "name", None) or "by", by)]
    return [(str(name), values) for name, values in named]


class Population(NamedTuple):
    """Everyone (``name`` is None) or one subgroup, with its share of the budget."""

    name: str | None
    rows: Subset
    share: float


@dataclass
class Subgroups:
    """The populations to report on, with what a certificate must say about them."""

    populations: list[Population]
    notes: list[str] = field(default_factory=list)
    assumptions: list[Assumption] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # a few that have rows, but no claim
    columns: list[Levels] = field(default_factory=list)


def find_subgroups(columns: Mapping[str, Vector], levels: Any, design: Design) -> Subgroups:
    """Give everyone half of the budget, and each column an equal part of the rest.

    A column's part is split among its levels. These may be found in the data: given the column,
    each level's units are still independent draws from that level. That fails if a unit spans
    several levels, or if the levels may change between looks, so then they must be declared.
    """
    declared = _declared_levels(levels, list(columns))
    found = Subgroups([Population(None, slice(None), 0.5 if columns else 1.0)])
    for name, column in columns.items():
        values, codes = factorise(column)
        wanted = declared.get(name, values)
        if len(wanted) > MAX_SUBGROUPS:
            raise Refusal(
                f"{name} has {len(wanted):,} levels, and the limit is {MAX_SUBGROUPS:,}.",
                "Put it in bands chosen beforehand; or, if it names patients or items, give it as "
                "{groups}.",
            )
        if name not in declared:
            _check_may_be_found(name, values, codes, design)
            if design.is_grouped:
                found.assumptions.append(ONE_LEVEL(column=name))
        order = np.argsort(codes.astype(np.min_scalar_type(len(values))), kind="stable")
        rows_of = dict(zip(values, np.split(order, np.cumsum(np.bincount(codes))), strict=False))
        share = 0.5 / len(columns) / len(wanted)
        claimed = {level: rows_of.pop(level, order[:0]) for level in wanted}
        found.populations += [Population(f"{name}={k}", rows, share) for k, rows in claimed.items()]
        found.columns.append(Levels(name, claimed, [*rows_of]))
        if rows_of:
            found.left_out += [f"{name}={level}" for level in [*rows_of][:6]]
            found.notes.append(
                f"{sum(map(len, rows_of.values())):,} rows have a level of {name} that was not "
                f"declared ({list_some(rows_of)}). They count in the overall claims only."
            )
    return found


def check_comparable(metrics: Sequence[Metric], levels: Mapping[str, Sized]) -> None:
    """Refuse a gap between subgroups unless each column of ``by`` has two ``levels`` or more."""
    for metric in (each for each in metrics if each.compares_levels):
        if not levels:
            raise Refusal(f"{metric} compares subgroups.", "Name their column with {by}.")
        for name in (name for name, values in levels.items() if len(values) < 2):
            raise Refusal(
                f"{metric} compares subgroups, but {name} has only one level.",
                "Bring rows of the others, or leave it out of {by}.",
            )


def _declared_levels(levels: Any, names: list[str]) -> dict[str, list[Any]]:
    if levels is None:
        return {}
    if not isinstance(levels, Mapping):
        levels = {names[0] if len(names) == 1 else None: levels}
    declared = {}
    for name, values in levels.items():
        if str(name) not in names:
            raise Refusal(
                f"levels must map names of by's columns ({list_some(names) or 'there are none'}) "
                f"to their levels, but it has {name!r}."
            )
        declared[str(name)] = factorise(as_column(values, f"levels ({name})"))[0]
    return declared


def _check_may_be_found(name: str, values: list[Any], codes: Codes, design: Design) -> None:
    if design.anytime:
        reason = "Every look must make the same claims"
    elif not design.is_independent:
        reason = "The rows depend on each other"
    elif design.is_grouped and _varies_within(design.units, codes):
        reason = f"{name} varies within a group"
    else:
        return
    raise Refusal(
        f"{reason}, so the levels of {name} cannot be taken from these rows.",
        "Declare all that can occur{more}: {declared}.",
        more=", of which these are some" if len(values) > 20 else "",
        declared=Option("levels", {name: values[:20]}),
    )


def _varies_within(groups: Codes, codes: Codes) -> bool:
    one_level = np.zeros(groups.max() + 1, dtype=np.intp)
    one_level[groups] = codes
    return bool(np.any(one_level[groups] != codes))
