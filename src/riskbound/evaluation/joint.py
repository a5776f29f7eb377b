"""Several metrics on several populations, under one failure budget."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from riskbound._base.inputs import Rows, check_seed
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate import Certificate, Claim, make_provenance
from riskbound.evaluation.claims import Claimant
from riskbound.evaluation.subgroups import find_subgroups, subgroup_columns
from riskbound.evaluation.units import Units

Quantity: TypeAlias = Callable[[Rows, Budget], Claim]

UNSEEN_ROWS = "the model was not trained, tuned or chosen on these rows"
FIXED_SAMPLE = (
    "the number of rows and the claims to make were chosen without looking at the results"
)
SAME_AT_EVERY_LOOK = (
    "each look adds whole, randomly drawn units to the earlier ones and makes the same claims "
    "about the same model; you may stop at any look"
)
MAX_CLAIMS = 50_000


class JointClaims:
    """The options that every certificate for fixed predictions shares, checked."""

    def __init__(
        self,
        n_rows: int,
        *,
        groups: Any,
        by: Any,
        levels: Any,
        confidence_level: float,
        two_sided: bool,
        anytime: bool,
        bound: str,
        random_state: int,
    ) -> None:
        self.budget = Budget.from_confidence(confidence_level)
        self.confidence_level = float(confidence_level)
        self.units = Units(groups, n_rows, check_seed(random_state))
        self.claimant = Claimant(self.units, bound, bool(anytime), bool(two_sided))
        self.by = subgroup_columns(by, n_rows)
        self.subgroups = find_subgroups(self.by, levels, self.units, anytime)

    def claims(self, metrics: Sequence[Sequence[Quantity]]) -> list[Claim]:
        """Claim every quantity on every population.

        A population's share is split equally among the metrics, and a metric's among its
        quantities, so that no metric's share depends on how many classes another one found.
        """
        n_claims = len(self.subgroups.populations) * sum(map(len, metrics))
        if n_claims > MAX_CLAIMS:
            raise Refusal(
                f"That would be {n_claims:,} claims, and the limit is {MAX_CLAIMS:,}. Ask for "
                "fewer metrics, classes or subgroups."
            )
        claims = []
        for population in self.subgroups.populations:
            for quantities in metrics:
                budget = self.budget.share(population.share).split(len(metrics) * len(quantities))
                for quantity in quantities:
                    claim = quantity(population.rows, budget)
                    claims.append(replace(claim, subgroup=population.name))
        return claims

    def certificate(
        self,
        claims: Sequence[Claim],
        data: Sequence[Any],
        *,
        method: str = "fixed model",
        subject: str = "the model that gave these outputs",
        assumptions: Sequence[str] = (),
        notes: Sequence[str] = (),
    ) -> Certificate:
        """Put claims in a certificate, with all that they assume."""
        stopping = SAME_AT_EVERY_LOOK if self.claimant.anytime else FIXED_SAMPLE
        assumed = [self.units.assumption, UNSEEN_ROWS, stopping, *assumptions]
        return Certificate(
            confidence_level=self.confidence_level,
            method=method,
            subject=subject,
            assumptions=tuple(dict.fromkeys([*assumed, *self.subgroups.assumptions])),
            claims=tuple(claims),
            provenance=make_provenance(
                *data, self.units.column, self.by, n_rows=self.units.n_rows, seed=self.units.seed
            ),
            notes=tuple(dict.fromkeys([*notes, *self.subgroups.notes])),
        )
