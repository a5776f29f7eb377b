"""Independent rows that all have a judge's score, and of which a random few have a true label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Codes, Floats, Rows, Subset, Vector, refuse_rows, restrict
from riskbound._base.refusal import Either, Message, Refusal
from riskbound.bounds.gaffke import tally
from riskbound.sampling.design import Design, Evidence
from riskbound.sampling.draw import Draw, as_scores, most_labels, seed_for
from riskbound.sampling.independent import Independent
from riskbound.sampling.unevenness import is_uneven

RANDOM_LABELS = Assumption.define(
    "random-labels",
    "the labelled rows were picked at random{within}, in a number fixed beforehand; there is no "
    "record of that draw",
    void_if="The easy, the doubtful or the first rows were labelled, or hard ones were skipped.",
)
RECORDED_DRAW = Assumption.define(
    "recorded-draw",
    "the recorded draw of rows to label, which these labels match, was not picked from several",
    void_if="Rows were drawn again after some labels had been seen.",
)
FIXED_JUDGE = Assumption.define(
    "fixed-judge",
    "the labels are right; the judge scores each row by itself{verdicts}, and neither it nor the "
    "seed was tuned or chosen on these labels",
    void_if="The judge's prompt or cut-off was changed after comparing it with these labels.",
)
DRAW_THEM = Message(
    "Label rows that {sample} draws.", sample=Either("riskbound.sample", "riskbound sample")
)
NO_LABEL = Message.of("No row has a label, and a judge alone guarantees nothing. ", DRAW_THEM)
FILL_IN_DRAWN = (
    "Label every row that was drawn, since those that get skipped are seldom typical. Give one "
    "that cannot be decided the worst value."
)
# With fewer labels, or fewer unlabelled rows to each, a graded judge costs more than it saves.
_FEWEST_PILOT, _FEWEST_TESTED, _LEAST_BATCH = 10, 40, 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Judged(Design):
    """A mean is that of the true losses. Those of the unlabelled rows are never read.

    Two verdicts on a loss of 0 or 1 are strata, each of which may have any number of labels.
    Otherwise a few labels fit a line from the judge's score to the loss, which corrects the rest.

    Attributes
    ----------
    proxy : array
        The judge's scores.
    is_labelled : array of bool
    uniform : array of int
        The labelled rows that are a uniform sample of all, in a random order.
    is_zero_one : bool
        Whether every loss is known beforehand to be 0 or 1.
    n_undrawn : int, optional
        With a recorded draw, the labels that are ignored because it did not ask for them.
    models : list of str
        In a comparison, whose each column of ``proxy`` is.
    """

    option = "proxy"
    assumption = Independent.assumption

    proxy: Floats
    is_labelled: Vector
    uniform: Rows
    is_zero_one: bool = False
    n_undrawn: int | None = None
    uses_judge: bool = True
    models: Sequence[str] = ()

    @classmethod
    def of(cls, proxy: Any, is_labelled: Vector, draw: Draw | None, **options: Any) -> Self:
        """Hold the labelled rows to their draw; or, with none, check that they look random."""
        scores = as_scores(proxy, options["n_rows"])
        if draw is None:
            generator = np.random.default_rng([*seed_for(scores, options["seed"]), 1])
            uniform = generator.permutation(np.flatnonzero(is_labelled))
            design = cls(proxy=scores, is_labelled=is_labelled, uniform=uniform, **options)
            design._refuse_uneven()
            design._refuse_mostly_labelled()
            return design
        if not isinstance(draw, Draw):
            raise Refusal("", "{draw} must be what riskbound.sample returned.")
        draw.check(scores)
        rows = np.array(draw.rows, np.intp)
        is_drawn = np.isin(np.arange(len(scores)), rows)
        refuse_rows(is_drawn & ~is_labelled, "A drawn row has no label", FILL_IN_DRAWN)
        options |= {"n_undrawn": int((is_labelled & ~is_drawn).sum())}
        return cls(proxy=scores, is_labelled=is_drawn, uniform=rows[: draw.n_uniform], **options)

    def take(self, rows: Rows) -> Self:
        places = np.full(self.n_rows, -1)
        places[rows] = np.arange(len(rows))
        kept: Any = {"proxy": self.proxy[rows], "is_labelled": self.is_labelled[rows]}
        uniform = places[self.uniform]
        return replace(self, **kept, uniform=uniform[uniform >= 0], n_rows=len(rows))

    def about(self, *models: str) -> Self:
        first, *second = (self.proxy[:, self.models.index(name)] / 2 for name in models)
        return replace(self, proxy=first - sum(second))

    @property
    def alone(self) -> Self:
        """The design that ignores the judge, and so counts only the uniform labels."""
        return replace(self, uses_judge=False)

    @cached_property
    def verdicts(self) -> Codes | None:
        """Each row's verdict as 0 or 1, if the verdicts are strata."""
        values, codes = np.unique(self.proxy, return_inverse=True)
        return codes if self.is_zero_one and self.proxy.ndim == 1 and len(values) == 2 else None

    @property
    def strata(self) -> Codes:
        """The parts of the pool within which the labelled rows must be random."""
        return np.zeros(self.n_rows, np.intp) if self.verdicts is None else self.verdicts

    @cached_property
    def is_bunched(self) -> bool:
        """Whether the labelled rows stand together, with no record of a draw."""
        places = np.arange(self.n_rows, dtype=float)
        return self.n_undrawn is None and is_uneven(places, self.is_labelled, self.strata)

    @property
    def assumptions(self) -> list[Assumption]:
        has_verdicts = self.verdicts is not None
        within = " within each of the judge's verdicts" if has_verdicts else " from all rows alike"
        how = RANDOM_LABELS(within=within) if self.n_undrawn is None else RECORDED_DRAW
        return [self.assumption, how, FIXED_JUDGE(verdicts=", with two verdicts" * has_verdicts)]

    @property
    def column(self) -> Vector:
        return np.column_stack([self.proxy, self.is_labelled])

    def average(self, values: Vector) -> float:
        """Return the uniform labels' mean, moved by how the judge scores them against all rows."""
        seen = np.asarray(values[self.uniform], float)
        if not seen.size or not 0 < (span := np.ptp(seen)) < np.inf:
            return float(seen.mean()) if seen.size else 0.0
        guesses, _ = _guess(self.proxy, self.uniform, (seen - seen.min()) / span, self.n_rows)
        moved = seen.mean() + span * (guesses.mean() - guesses[self.uniform].mean())
        return float(np.clip(moved, seen.min(), seen.max()))

    def mean(self, losses: Vector, rows: Subset) -> Evidence:
        is_counted = np.zeros(self.n_rows, bool)
        is_counted[rows] = True
        if self.proxy.ndim > 1:
            raise Refusal("", "{proxy} must have one value for each row.")
        uniform = restrict(self.uniform, is_counted)
        if not self.uses_judge or self.is_labelled.all():
            return super().mean(losses, uniform)
        if self.verdicts is not None:
            # Only a record shows that the labels are uniform, as they must be to count alone.
            if self.n_undrawn is not None and len(uniform) > most_labels(int(is_counted.sum())):
                return super().mean(losses, uniform)
            return self._by_verdict(losses, self.verdicts, is_counted)
        n_pilot = min(round(1.5 * math.sqrt(len(self.uniform))), len(self.uniform) // 10)
        tested = restrict(self.uniform[n_pilot:], is_counted)
        is_counted_alone = is_counted.copy()
        is_counted_alone[self.uniform] = False
        others = restrict(self._shuffled, is_counted_alone)
        are_few = n_pilot < _FEWEST_PILOT or len(tested) < _FEWEST_TESTED
        if are_few or len(others) < _LEAST_BATCH * len(tested):
            return super().mean(losses, uniform)
        if self.bound == "kl":
            raise Refusal("Grades and real losses have only Gaffke's bound.", "Leave out {bound}.")
        size, pilot = len(others) // len(tested), self.uniform[:n_pilot]
        guesses, reach = _guess(self.proxy, pilot, np.asarray(losses[pilot], float), size)
        batches = guesses[others[: size * len(tested)]].reshape(len(tested), size).mean(axis=1)
        corrected = losses[tested] - guesses[tested] + batches
        unit = np.clip((corrected + reach) / (1 + 2 * reach), 0, 1)
        exact = float(np.clip(corrected.mean(), 0, 1))
        inputs = tally(unit, self.n_levels) | {"reach": reach}
        return Evidence("corrected", inputs, len(tested), exact)

    @cached_property
    def _shuffled(self) -> Rows:
        return np.random.default_rng([*seed_for(self.proxy, self.seed), 2]).permutation(self.n_rows)

    def _by_verdict(self, losses: Vector, verdicts: Codes, is_counted: Vector) -> Evidence:
        is_tested = is_counted & self.is_labelled
        parts = {"errors": is_tested & (losses > 0), "totals": is_tested, "pool": is_counted}
        counts = {key: np.bincount(verdicts[each], minlength=2) for key, each in parts.items()}
        note = None
        if is_tested.any() and (n_unseen := int(counts["pool"][counts["totals"] == 0].sum())):
            note = f"A verdict of the judge has no label, so its {n_unseen:,} rows may all be wrong"
        # Among filtered rows, the number that a draw added depends on the verdicts. This must not.
        inputs = {**counts, "rate": max(len(self.uniform), 1) / self.n_rows}
        return Evidence("verdicts", inputs, int(is_tested.sum()), note=note)

    def _refuse_mostly_labelled(self) -> None:
        """Refuse two verdicts that can only widen the bound, unless they are needed as strata."""
        n_blank = self.n_rows - len(self.uniform)
        if self.verdicts is None or not 0 < n_blank < len(self.uniform):
            return
        if not is_uneven(self.verdicts, self.is_labelled, np.zeros(self.n_rows, np.intp)):
            raise Refusal(
                f"All but {n_blank:,} of the {self.n_rows:,} rows have a label, so a judge would "
                "cost more than it saves.",
                "Label the rest, giving the worst value to any that cannot be decided. Or, if the "
                "labelled rows were picked at random from all rows alike, give only those, and "
                "leave out {proxy}.",
            )

    def _refuse_uneven(self) -> None:
        whole, places = np.zeros(self.n_rows, np.intp), np.arange(self.n_rows)
        for scores in self.proxy.reshape(self.n_rows, -1).T:
            if self.verdicts is None and is_uneven(scores, self.is_labelled, whole):
                raise Refusal(
                    "The judge scores the labelled rows unlike the others, so they are no random "
                    "sample. Only a judge with two verdicts, on labels of 0 or 1 with no declared "
                    "range, may have more labels for one verdict.",
                    DRAW_THEM,
                )
            parts = (self.is_labelled, places < self.n_rows / 10, places < self.n_rows / 2)
            if self.is_bunched and any(is_uneven(scores, part, whole) for part in parts):
                raise Refusal(
                    "The labelled rows stand together, and the judge's scores show that the rows "
                    "are not in a random order. So the labelled ones are no random sample.",
                    Message.of(
                        DRAW_THEM, " If they were drawn at random and moved, move them back."
                    ),
                )


def _guess(proxy: Floats, pilot: Rows, losses: Floats, batch: int) -> tuple[Floats, float]:
    """Guess each row's loss by a line through the pilot rows, and say how far a guess can vary.

    The slope shrinks, to nothing unless the pilot shows it clearly, and more for a small batch.
    """
    low, high = proxy[pilot].min(), proxy[pilot].max()
    if low == high or not np.ptp(losses) or len(pilot) < 3:
        return np.zeros(len(proxy)), 0.0
    scores = (np.clip(proxy, low, high) / 2 - low / 2) / (high / 2 - low / 2)
    (spread, shared), (_, variance) = np.cov(scores[pilot], losses)
    explained = max(shared**2 / (spread * variance), 1e-300)
    shrinkage = max(0.0, 1 - 2 * (1 - explained) / (explained * (len(pilot) - 2)))
    slope = shared / spread * shrinkage * batch / (batch + 1)
    line = losses.mean() + slope * (np.append(scores, [0, 1]) - scores[pilot].mean())
    guesses = np.clip(line, 0, 1)
    return guesses[:-2], float(abs(guesses[-1] - guesses[-2]))
