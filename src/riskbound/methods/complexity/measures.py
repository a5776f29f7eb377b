"""What can be measured of a class of rules on the certifying rows."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np

from riskbound._base.inputs import Floats
from riskbound.bounds.rademacher import FORMS, massart_complexity
from riskbound.methods.loop import Sample
from riskbound.models.two_classes import Signs

# Mean losses on the rows, and how many rules or labelings have each.
Tally: TypeAlias = tuple[list[float], list[int]]

VC = ("vc-hypergeometric", "vc", "vc-relative", "vc-entropy", "vc-entropy-relative")
RADEMACHER = tuple(FORMS)
LOCAL_RADEMACHER = ("local-rademacher", "local-rademacher-bousquet")
BOUNDS = ("union", "shell", *VC, "local-vc", *RADEMACHER, "discrepancy", *LOCAL_RADEMACHER)

_SIGNS_AT_ONCE = 10_000_000


class RuleClass:
    """Every rule that an estimator could have returned, with the one that it did.

    A subclass lists the bounds that it serves in :meth:`bounds`, and supplies the measures that
    those need. No measure may be too small.
    """

    two_classes_only: ClassVar[bool] = True
    # Whether its rules are counted one by one, so that the loss and the labels play no part.
    takes_any_loss: ClassVar[bool] = False
    # The class's weight, where the fit chose it from a fixed sequence whose weights sum to 1.
    weight = 1.0

    def __init__(self, estimator: Any, sample: Sample) -> None:
        self.sample, self.n = sample, len(sample.y)
        self.model = self.fit(estimator)

    @classmethod
    def bounds(cls, estimator: Any, n_classes: int, is_zero_one: bool) -> tuple[str, ...]:
        """Return the bounds that apply, judging by nothing but these arguments."""
        return (*VC, *RADEMACHER)

    @classmethod
    def needs_set_aside(cls, estimator: Any) -> bool:
        return False

    def fit(self, estimator: Any) -> Any:
        return estimator.fit(deepcopy(self.sample.X), self.sample.y)  # copy_X=False centres them

    def usual_bound(self) -> str:
        """Return the bound for ``"auto"``. It must not depend on the rows, but for their number."""
        return "vc-hypergeometric"

    def describe(self) -> str:
        """Complete "The bound holds at once for ..."."""
        raise NotImplementedError

    @cached_property
    def losses(self) -> Floats:
        """The fitted rule's loss on each row."""
        return self.sample.losses(self.model)

    @cached_property
    def n_classes(self) -> int:
        return count_classes(self.sample.labels, self.sample.y)

    def log_size(self) -> float:
        """The log of the number of rules."""
        raise NotImplementedError

    def rule_tally(self) -> Tally:
        """All rules, by their mean loss."""
        raise NotImplementedError

    def log_growth(self, n_points: int) -> float:
        """The log of the most loss vectors on any ``n_points`` rows."""
        raise NotImplementedError

    def entropy(self) -> float:
        """The log of the number of loss vectors on these rows."""
        return self.log_growth(self.n)

    def labeling_tally(self) -> Tally:
        """The loss vectors on these rows, by their mean."""
        raise NotImplementedError

    def rademacher(self, n_draws: int) -> dict[str, Any]:
        """The ``complexity``, with ``n_draws`` if it is a mean over random signs."""
        return {"complexity": massart_complexity(self.entropy(), self.n)}

    def largest_error(self) -> float:
        """The largest mean loss of any rule."""
        return 1.0

    def suprema(self, signs: Signs) -> Floats:
        """For each column of signs, the largest ``sum_i signs[i] (2 loss_i - 1)`` of any rule."""
        raise NotImplementedError

    def signed_sums(self, signs: Signs) -> Iterator[tuple[Floats, Floats]]:
        """Yield, for batches that cover the class, ``losses @ signs`` and mean squared losses."""
        raise NotImplementedError

    def sampled_rademacher(self, n_draws: int) -> dict[str, Any]:
        """Estimate the complexity from exact suprema."""
        total = sum(self.suprema(signs).sum() for signs in self.fair_signs(n_draws))
        return {"complexity": float(np.clip(total / (self.n * n_draws), -1, 1)), "n_draws": n_draws}

    def fair_signs(self, n_draws: int) -> Iterator[Signs]:
        """Yield ``n_draws`` columns of fair signs, in batches."""
        generator = self.generator()
        for width in self.batches(n_draws):
            yield 2 * generator.integers(2, size=(self.n, width), dtype=np.int8) - 1

    def batches(self, n_draws: int) -> list[int]:
        """Divide draws into batches that fit in memory."""
        width = max(1, _SIGNS_AT_ONCE // self.n)
        return [min(width, n_draws - start) for start in range(0, n_draws, width)]

    def generator(self) -> np.random.Generator:
        """Return a stream apart from those that the bare seed starts, for splits or users' data."""
        return np.random.default_rng(np.random.SeedSequence(self.sample.seed, spawn_key=(5, 46)))


def count_classes(labels: list[Any] | None, y: Any) -> int:
    """Count the classes that are declared or seen; 0 for regression."""
    return 0 if labels is None else len({*labels, *np.unique(y).tolist()})


def tally_means(means: Floats) -> Tally:
    """Count equal mean losses."""
    values, counts = np.unique(means, return_counts=True)
    return values.tolist(), counts.tolist()
