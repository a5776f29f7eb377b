"""What a query may reveal, and what can be claimed from that alone.

A claim is made from the query's record, never from its losses, so it can tell nothing more.
"""

import math
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from numbers import Real
from typing import Any, ClassVar, NamedTuple

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Option, Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.checks import check_whole
from riskbound.bounds.reuse import ladder_share, thresholdout_epsilon, thresholdout_width
from riskbound.certificate import Claim
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.evaluation.noise import Uniforms, draw_laplace
from riskbound.reusable.ledger import Record

_MOST = 10**9  # for any count among the settings
# A noisy answer is rounded up to this many steps: a float's last digits can betray what was added.
_ANSWER_STEPS = 10_000
_ALL_WRONG = "Nearly every prediction counted as wrong. Are they written as the labels are?"


class BudgetSpentError(Refusal):
    """The holdout answers no new query. Those already answered can still be looked up."""


class Query(NamedTuple):
    """What a mechanism is asked. Losses, one per unit, and ``train_loss`` are in [0, 1]."""

    number: int
    losses: Floats
    last: Record | None
    batch_size: int
    train_loss: float | None
    generator: Uniforms | None


class Step(NamedTuple):
    """A mechanism's part of a :class:`Record`."""

    value: float | None
    is_hit: bool = False
    state: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Mechanism:
    """The rules of one holdout of ``n`` independent units. Further fields are its settings."""

    name: ClassVar[str]
    summary: ClassVar[str]

    n: int
    budget: Budget
    loss: MeanLoss

    def settings(self) -> dict[str, Any]:
        """Return the settings, by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)[3:]}

    def with_defaults(self) -> "Mechanism":
        """Fill in the settings that depend on the others, and check them together."""
        return self

    def queries_left(self, last: Record | None) -> int | None:
        """Return how many more queries may be asked; None for no limit."""
        most = self.settings()["n_queries"]
        return None if most is None else int(most - (last.number if last else 0))

    def why_spent(self, last: Record) -> str:
        """Say why no query is left."""
        return f"all {last.number:,} of its queries are used"

    def step(self, query: Query) -> Step:
        """Answer one query."""
        raise NotImplementedError

    def claim(self, record: Record) -> Claim | None:
        """Bound a query's model, within that query's share of the budget."""
        raise NotImplementedError

    def verdict(self, record: Record) -> str:
        """Say in a word or two how a query was answered."""
        return "measured"

    def advice(self, record: Record) -> list[str]:
        """Return what a submitter can conclude from the record, beyond its claim."""
        claim = self.claim(record)
        return [_ALL_WRONG] if claim and claim.estimate == self.loss.scale[1] else []

    def examples(self, mean: float) -> dict[str, Record]:
        """Return typical queries with this mean loss, by description."""
        raise NotImplementedError

    def remarks(self) -> list[str]:
        """Return what else to know of the guarantee."""
        return []

    def plain_claim(self, total: float, n: int, budget: Budget) -> Claim:
        """Bound a model that is independent of the ``n`` units that gave this total loss."""
        if self.loss.is_zero_one:
            return self.loss.claim("binomial", {"n_errors": round(total)}, n=n, budget=budget)
        return self.loss.claim("kl", {"mean": min(total / n, 1.0)}, n=n, budget=budget)


@dataclass(frozen=True, kw_only=True)
class Ladder(Mechanism):
    """After Blum and Hardt (2015). The state is the best level so far."""

    name = "ladder"
    summary = "shows a score, rounded to the worse side, only when it is the best so far"

    n_queries: int | None = None
    n_levels: int = 100

    def step(self, query: Query) -> Step:
        best = query.last.state if query.last else self.n_levels
        level = math.ceil(Fraction(float(query.losses.sum())) * self.n_levels / self.n)
        return Step(level, True, level) if level < best else Step(None, False, best)

    def claim(self, record: Record) -> Claim | None:
        if record.value is None:
            return None
        inputs = {
            "level": int(record.value),
            "n_levels": self.n_levels,
            "query": record.number,
            "n_improvements": record.n_hits - 1,
        }
        share = ladder_share(record.number, delta=self.budget)
        note = f"That is rounded to the worse side, in steps of {self._shown(1 / self.n_levels)}."
        return self.loss.claim("ladder", inputs, n=self.n, budget=share, note=note)

    def verdict(self, record: Record) -> str:
        return "best so far" if record.is_hit else "no improvement"

    def advice(self, record: Record) -> list[str]:
        if not record.n_hits:
            return [_ALL_WRONG]
        if record.is_hit or not record.state:
            return []
        measure = "error" if self.loss.metric.of is None else "mean loss"
        needed = self._shown((record.state - 1) / self.n_levels)
        return [f"The next step of the ladder needs a test {measure} of at most {needed}."]

    def _shown(self, share: float) -> str:
        is_error = self.loss.metric.of is None
        return f"{100 * share:.6g}%" if is_error else f"{self.loss.scale[1] * share:.6g}"

    def examples(self, mean: float) -> dict[str, Record]:
        level = min(math.ceil(round(mean * self.n_levels, 9)), self.n_levels - 1)
        found = {"query 1": _example(1, level, n_hits=1)}
        for number, earlier in ((10, 2), (50, 5), (1000, 10)):
            number = min(number, self.n_queries or number)
            if earlier < number and level + earlier < self.n_levels:
                when = f"query {number:,}, after {earlier} improvements"
                found[when] = _example(number, level, n_hits=earlier + 1)
        return found


@dataclass(frozen=True, kw_only=True)
class Union(Mechanism):
    """Algorithm 7 of Oneto (2020). The state is the size of the batch."""

    name = "union"
    summary = "shows the exact scores of one batch of models, and then closes"

    n_queries: int = 100

    def queries_left(self, last: Record | None) -> int:
        return 0 if last else self.n_queries

    def why_spent(self, last: Record) -> str:
        return "it has answered its one batch"

    def step(self, query: Query) -> Step:
        return Step(float(query.losses.sum()), state=query.batch_size)

    def claim(self, record: Record) -> Claim:
        assert record.value is not None
        return self.plain_claim(record.value, self.n, self.budget.split(record.state))

    def examples(self, mean: float) -> dict[str, Record]:
        sizes = (min(10, self.n_queries), self.n_queries)
        return {f"a batch of {size:,}": _example(1, mean * self.n, state=size) for size in sizes}


@dataclass(frozen=True, kw_only=True)
class Slices(Mechanism):
    """Algorithm 8 of Oneto (2020). The units were numbered at random when they were stored."""

    name = "split"
    summary = "shows each query's exact score on a fresh slice of the rows"

    n_queries: int = 10

    def with_defaults(self) -> Mechanism:
        if self.n_queries > self.n:
            raise Refusal(
                f"split gives each query its own rows, and {self.n:,} cannot serve "
                f"{self.n_queries:,} queries. Allow fewer, or use the ladder."
            )
        return self

    def step(self, query: Query) -> Step:
        return Step(float(query.losses[query.number - 1 :: self.n_queries].sum()))

    def claim(self, record: Record) -> Claim:
        assert record.value is not None
        size = self._size(record.number)
        return self.plain_claim(record.value, size, self.budget.split(self.n_queries))

    def examples(self, mean: float) -> dict[str, Record]:
        size = self._size(self.n_queries)
        return {f"any query, on its slice of {size:,}": _example(self.n_queries, mean * size)}

    def _size(self, number: int) -> int:
        return len(range(number - 1, self.n, self.n_queries))


@dataclass(frozen=True, kw_only=True)
class Thresholdout(Mechanism):
    """Algorithm 9 of Oneto (2020). The state is the noisy threshold, which must stay secret."""

    name = "thresholdout"
    summary = "repeats your training error if it is near the test error, else shows that with noise"

    n_queries: int = 100
    n_overfits: int = 10
    threshold: float = math.nan
    noise: float = math.nan

    def with_defaults(self) -> Mechanism:
        chosen = replace(self, n_overfits=min(self.n_overfits, self.n_queries))
        if math.isnan(chosen.noise):
            # The margin is about `slope * noise + 0.16 * epsilon`, and least where they are equal.
            slope = 12 + 4 * self.budget.split(2 * self.n_queries * chosen.n_overfits).nats
            noise = min(math.sqrt(0.32 * chosen.n_overfits / (slope * self.n)), 1.0)
            chosen = replace(chosen, noise=float(f"{noise:.2g}"))
        if math.isnan(chosen.threshold):  # noise alone then makes 1 query in 30 look overfitted
            chosen = replace(chosen, threshold=min(float(f"{12 * chosen.noise:.3g}"), 1.0))
        return chosen

    def queries_left(self, last: Record | None) -> int | None:
        return 0 if last and last.n_hits >= self.n_overfits else super().queries_left(last)

    def why_spent(self, last: Record) -> str:
        if last.n_hits < self.n_overfits:
            return super().why_spent(last)
        return f"all {self.n_overfits:,} of its noisy answers to overfitted models are used"

    def step(self, query: Query) -> Step:
        def noisy(value: float, scale: float) -> float:
            return value + draw_laplace(scale * self.noise, query.generator)

        assert query.train_loss is not None
        mean = float(query.losses.mean())
        threshold = query.last.state if query.last else noisy(self.threshold, 2)
        if abs(mean - query.train_loss) < noisy(threshold, 4):
            return Step(query.train_loss, False, threshold)
        answer = math.ceil(min(max(noisy(mean, 1), 0), 1) * _ANSWER_STEPS) / _ANSWER_STEPS
        return Step(answer, True, noisy(self.threshold, 2))

    def claim(self, record: Record) -> Claim:
        inputs = {"answer": record.value, "is_overfit": bool(record.is_hit), **self.settings()}
        share = self.budget.split(inputs.pop("n_queries"))
        note = "That includes noise." if record.is_hit else "That is your own training score."
        return self.loss.claim("thresholdout", inputs, n=self.n, budget=share, note=note)

    def verdict(self, record: Record) -> str:
        return "overfitted: noisy test score" if record.is_hit else "close to your training score"

    def examples(self, mean: float) -> dict[str, Record]:
        return {
            "a training score that is repeated": _example(1, mean),
            "a noisy test score": _example(1, mean, n_hits=1),
        }

    def remarks(self) -> list[str]:
        epsilon = thresholdout_epsilon(self.n, n_overfits=self.n_overfits, noise=self.noise)
        width = thresholdout_width(
            self.n_queries, self.n, n_overfits=self.n_overfits, delta=self.budget
        )
        worth = "which says nothing" if width >= 1 else "at its own settings"
        return [
            f"All answers together have differential privacy at epsilon = {epsilon:.3g}, on which "
            f"the bounds rest. The published theorem for Thresholdout would give a margin of "
            f"{width:.0%} of the range at this size, {worth}. The ladder is usually tighter."
        ]


MECHANISMS = {each.name: each for each in (Ladder, Union, Slices, Thresholdout)}


def choose_mechanism(name: str, given: dict[str, Any], **facts: Any) -> Mechanism:
    """Check a new holdout's settings, where None asks for the default."""
    if name not in MECHANISMS:
        raise Refusal(f"There is no mechanism {name!r}. Choose from: {', '.join(MECHANISMS)}.")
    mechanism = MECHANISMS[name](**facts)
    for setting, value in given.items():
        if value is None:
            continue
        if setting not in mechanism.settings():
            raise Refusal(
                f"The {name} mechanism",
                "takes no {setting}. Leave it out.",
                setting=Option(setting),
            )
        mechanism = replace(mechanism, **{setting: _checked(setting, value)})
    return mechanism.with_defaults()


def _checked(setting: str, value: Any) -> Any:
    if setting.startswith("n_"):
        return check_whole(Option(setting), value, 2 if setting == "n_levels" else 1, _MOST)
    if not isinstance(value, Real) or not 1e-12 <= float(value) <= 1:
        raise Refusal(
            Option(setting),
            "is a share of the loss's range, above 0 and at most 1, not {value!r}.",
            value=value,
        )
    return float(value)


def _example(number: int, value: float, *, n_hits: int = 0, state: float = 0.0) -> Record:
    return Record(number, "", None, b"", value, n_hits > 0, n_hits, state)
