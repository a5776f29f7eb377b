"""The largest difference in a rate between the levels of a column."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from riskbound._base.formatting import format_number
from riskbound._base.inputs import Rows, Subset
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import counted, list_some
from riskbound.bounds.budget import Budget
from riskbound.bounds.gap import RATE_THEOREMS, level_rates
from riskbound.metrics.metric import Metric
from riskbound.metrics.outputs import Outputs
from riskbound.sampling import Design, Evidence, Independent

_MOST_NAMED = 4


class Levels(NamedTuple):
    """A column's subgroups: the rows of each, and the levels that have rows but no claim."""

    column: str
    rows: Mapping[Any, Rows]
    undeclared: Sequence[Any] = ()


class Gap(Metric):
    """The highest level's ``rate`` less the lowest's. Its ``target`` is a class and its Levels."""

    style = "percent"
    compares_levels = is_inflated = True
    why_unwatched = "it compares subgroups, and only claims about all rows are"
    selects = False  # one answer for everyone has no gap

    def __init__(self, rate: Metric) -> None:
        self.rate, self.name = rate, f"{rate.name}_gap"
        self.words = f"largest gap in {rate.quantity()}"
        self.meaning = (
            f"The gap in {rate.quantity()} is the highest subgroup's less the lowest's, in "
            "percentage points. It covers only the subgroups that the claim lists."
        )
        self.same_as = rate.same_as and f"{rate.same_as}_gap"
        self.classes, self.excuses_strays = rate.classes, rate.excuses_strays
        self.pools_classes = rate.pools_classes

    def measure(self, outputs: Outputs, target: Any) -> None:
        """Return None: outputs alone do not say who is in which subgroup."""

    def evidence(
        self, outputs: Outputs, target: Any, design: Design, rows: Subset, budget: Budget
    ) -> Evidence:
        label, (column, rows_of, undeclared) = target
        found = [self.rate.evidence(outputs, label, design, r, budget) for r in rows_of.values()]
        if any(each.theorem not in RATE_THEOREMS for each in found):
            raise Refusal(
                f"{self} has no bound for rows that were sampled this way.",
                "Leave it out, or leave out {option}.",
                option=Option(design.option),
            )
        levels = [each.as_part() for each in found]
        names = [*map(str, rows_of)]
        about = {"column": column, "levels": names, "class": found[0].of}
        is_one_of_many = label is not None and outputs.positive is None
        # The bound that uses independence is too slow to repeat for every class.
        independent = type(design) is Independent and not is_one_of_many
        inputs = {"levels": levels, "independent": independent, "about": about}
        of = f"{label}, {column}" if is_one_of_many else column
        # A level that was not measured could have any rate.
        if undeclared:
            note = f"{column} also has {list_some(undeclared)}, not among the declared levels."
            return Evidence("gap", inputs, 0, of=of, note=note)
        n, smallest = min((each.n, name) for each, name in zip(found, names, strict=True))
        if not n:
            note = f"{column}={smallest} has no row to count."
            return Evidence("gap", inputs, 0, of=of, note=note)
        at_zero, at_one = found[0].scale
        rates = at_zero + (at_one - at_zero) * level_rates(levels)
        least, *_, most = sorted(zip(rates, names, strict=True))
        ends = [
            f"{format_number(rate, self.style)} where {column}={name}"
            for rate, name in (least, most)
        ]
        note = f"{self.rate.quantity(found[0].of)} measured from {ends[0]} to {ends[1]}."
        few = f"Uninformative: {column}={smallest} has only {counted(n, design.unit)} to count."
        return Evidence("gap", inputs, n, of=of, note=note[0].upper() + note[1:], if_weak=few)

    def quantity(self, of: str | None = None, inputs: Mapping[str, Any] | None = None) -> str:
        if of is None or not inputs:
            return self.words
        column, names, label = (inputs["about"][key] for key in ("column", "levels", "class"))
        rate = f"largest gap in {self.rate.quantity(label)}"
        if len(names) > _MOST_NAMED:
            return f"{rate} among {len(names):,} levels of {column}"
        return f"{rate} between {column}={', '.join(names[:-1])} and {names[-1]}"

    def counted(self, of: str | None, rows: str) -> str:
        return f"{self.rate.counted(None, rows) or rows} in the smallest subgroup"
