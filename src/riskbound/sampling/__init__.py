"""How the rows were sampled: a file for each design."""

from typing import Any

from riskbound._base.inputs import check_seed
from riskbound._base.refusal import Either, Message, Option, Refusal
from riskbound.sampling.design import Design, Evidence
from riskbound.sampling.draw import Draw
from riskbound.sampling.grouped import Grouped
from riskbound.sampling.independent import Independent
from riskbound.sampling.judged import Judged
from riskbound.sampling.ordered import Ordered
from riskbound.sampling.pooled import PooledGroups
from riskbound.sampling.stratified import Stratified, stratify

__all__ = [
    "Design",
    "Evidence",
    "Grouped",
    "Independent",
    "Judged",
    "Ordered",
    "PooledGroups",
    "Stratified",
    "make_design",
]

_ONE_WAY = "each says in its own way how the rows were drawn. Give one."
_PERIOD = "a claim about a period is about the rows as they came."
_CLASHES = {
    ("proxy", "groups"): "labels are drawn row by row. Average each group into one row first, and "
    "label whole groups.",
    ("proxy", "time"): _PERIOD,
    ("proxy", "anytime"): "its bound needs the number of labels to be fixed beforehand.",
    ("proxy", "tasks"): Message("its bound counts all rows equally. Certify each task with {by}."),
    ("proxy", "strata"): _ONE_WAY,
    ("proxy", "prevalence"): _ONE_WAY,
    ("strata", "tasks"): _ONE_WAY,
    ("strata", "prevalence"): _ONE_WAY,
    ("strata", "time"): _PERIOD,
    ("prevalence", "time"): _PERIOD,
}


def make_design(
    n_rows: int,
    *,
    groups: Any = None,
    per: str | None = None,
    max_group_size: int | None = None,
    time: Any = None,
    tasks: Any = None,
    strata: Any = None,
    shares: Any = None,
    proxy: Any = None,
    is_labelled: Any = None,
    draw: Draw | None = None,
    is_zero_one: bool = False,
    prevalence: object = None,
    seed: object = 0,
    **options: Any,
) -> Design:
    """Return the design that the caller's arguments describe.

    ``is_labelled`` goes with ``proxy``. ``is_zero_one`` says that no loss can be a fraction.
    ``prevalence`` is only checked against the rest, since it needs the classes to be settled.
    """
    options |= {"n_rows": n_rows, "seed": check_seed(seed)}
    given = {"groups": groups, "time": time, "tasks": tasks, "strata": strata, "proxy": proxy}
    given |= {"prevalence": prevalence, "anytime": options.get("anytime") or None}
    for (first, second), why in _CLASHES.items():
        if given[first] is not None and given[second] is not None:
            raise Refusal(
                Message.of(Option(first), " cannot be used with ", Option(second), ": ", why)
            )
    if draw is not None and proxy is None:
        raise Refusal("", "{draw} needs the judge's scores that it was made from, as {proxy}.")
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
        if tasks is not None or strata is not None:
            kind = "Tasks" if strata is None else "Strata"
            raise Refusal(f"{kind} with weights of their own are not pooled.", "Leave out {per}.")
        return PooledGroups.of(groups, per=per, max_size=max_group_size, **options)
    if max_group_size is not None:
        raise Refusal("", "{max_group_size} is for {groups} with {per}.", per=Option("per", "row"))
    if tasks is not None:
        if time is not None:
            raise Refusal("A period is certified row by row.", "Leave out {time}, or the weights.")
        return stratify(tasks, shares, groups, is_population=False, **options)
    if strata is not None:
        return stratify(
            strata, shares, groups, is_population=True, is_zero_one=is_zero_one, **options
        )
    if shares is not None:
        either = Either(", or its task, as tasks")
        raise Refusal("", "{shares} needs each row's stratum, as {strata}{either}.", either=either)
    if proxy is not None:
        return Judged.of(proxy, is_labelled, draw, is_zero_one=is_zero_one, **options)
    if time is not None:
        return Ordered.of(time, **options)
    return Independent(**options) if groups is None else Grouped.of(groups, per=per, **options)
