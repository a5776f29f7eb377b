"""How the rows were sampled: a file for each design."""

from typing import Any

from riskbound._base.inputs import check_seed
from riskbound._base.refusal import Option, Refusal
from riskbound.sampling.design import Design, Evidence
from riskbound.sampling.grouped import Grouped
from riskbound.sampling.independent import Independent
from riskbound.sampling.ordered import Ordered
from riskbound.sampling.pooled import PooledGroups
from riskbound.sampling.stratified import Stratified, stratify

__all__ = [
    "Design",
    "Evidence",
    "Grouped",
    "Independent",
    "Ordered",
    "PooledGroups",
    "Stratified",
    "make_design",
]


def make_design(
    n_rows: int,
    *,
    groups: Any = None,
    per: str | None = None,
    max_group_size: int | None = None,
    time: Any = None,
    tasks: Any = None,
    shares: Any = None,
    seed: object = 0,
    **options: Any,
) -> Design:
    """Return the design that the caller's arguments describe."""
    options |= {"n_rows": n_rows, "seed": check_seed(seed)}
    if time is not None and groups is not None:
        raise Refusal(
            "A claim is either about new groups or about a period.",
            "For the period, in which known groups come again, give only {time}. For new groups "
            "from the same period, give only {groups}.",
        )
    if per not in (None, "group", "row"):
        raise Refusal("", "{per} must be 'group' or 'row', not {given!r}.", given=per)
    if groups is None and per == "group":
        raise Refusal(Option("per", per), "needs {groups}.")
    if groups is not None and per == "row":
        if tasks is not None:
            raise Refusal("Tasks with weights of their own are not pooled.", "Leave out {per}.")
        return PooledGroups.of(groups, per=per, max_size=max_group_size, **options)
    if max_group_size is not None:
        raise Refusal("", "{max_group_size} is for {groups} with {per}.", per=Option("per", "row"))
    if tasks is not None:
        if time is not None:
            raise Refusal("A period is certified row by row.", "Leave out {time}, or the weights.")
        return stratify(tasks, shares, groups, **options)
    if shares is not None:
        raise Refusal("", "{shares} needs each row's task, as {tasks}.")
    if time is not None:
        return Ordered.of(time, **options)
    return Independent(**options) if groups is None else Grouped.of(groups, per=per, **options)
