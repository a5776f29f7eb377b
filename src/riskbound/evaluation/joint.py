"""Several metrics on several populations, under one failure budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Rows, Subset
from riskbound._base.refusal import Option, Refusal
from riskbound.certificate import Caution, Certificate, Claim, make_certificate
from riskbound.certificate.assumptions import (
    FIXED_SAMPLE,
    SAME_AT_EVERY_LOOK,
    UNSEEN_ROWS,
    in_range,
)
from riskbound.certificate.view import FIXED_MODEL
from riskbound.evaluation.claims import Wanted, claim_each
from riskbound.evaluation.classes import Classes
from riskbound.evaluation.confusion import count_confusion
from riskbound.evaluation.measured import (
    MEASURED,
    Figures,
    Residuals,
    cap_cautions,
    describe_figures,
    measure_errors,
)
from riskbound.evaluation.prevalence import design_assumptions, name_prevalence
from riskbound.evaluation.question import Question
from riskbound.evaluation.subgroups import (
    LEFT_OUT,
    Population,
    Subgroups,
    check_comparable,
    find_subgroups,
    subgroup_columns,
)
from riskbound.evaluation.weighting import (
    PER,
    POOLED,
    describe_draws,
    describe_pooled,
    differing,
    name_scope,
)
from riskbound.metrics import MeanMetric, Metric, Outputs, name_metrics
from riskbound.metrics.answered import Answered
from riskbound.metrics.capped import Capped
from riskbound.metrics.given import Loss
from riskbound.metrics.rates import Rate, SelectionRate
from riskbound.sampling import Design, Grouped, Stratified

MAX_CLAIMS = 50_000


@dataclass(frozen=True)
class Findings:
    """Claims that hold together, with what they assume beyond their design."""

    claims: Sequence[Claim]
    assumptions: Sequence[Assumption] = ()
    notes: Sequence[str] = ()
    cautions: Sequence[Caution] = ()
    measured: Figures = field(default_factory=dict)
    trail: dict[str, Any] = field(default_factory=dict)

    def with_figures(self, figures: Figures, design: Design) -> Self:
        """Add the plain figures behind capped losses, with a caution if they exceed a bound."""
        return replace(
            self,
            notes=[*self.notes, describe_figures(figures, design)],
            cautions=[*self.cautions, *cap_cautions(figures, self.claims)],
            measured={**self.measured, **figures},
        )

    def with_pooled(self, pooled: Sequence[float | None], design: Design) -> Self:
        """Add each claim's figure pooled over rows, where it differs from the mean over groups."""
        figures = differing(self.claims, pooled)
        notes, cautions = describe_pooled(self.claims, figures, design)
        return replace(
            self,
            notes=[*self.notes, *notes],
            cautions=[*self.cautions, *cautions],
            measured={**self.measured, POOLED: figures} if figures else self.measured,
        )

    def scope(self, design: Design) -> str:
        """Name the rows that the claims are about, and how they are weighted."""
        rows = name_scope(self.claims, self.measured.get(POOLED, {}), design)
        return rows + name_prevalence(self.claims, self.trail, design)

    def certificate(
        self,
        question: Question,
        design: Design,
        data: Sequence[Any],
        unseen: Assumption = UNSEEN_ROWS,
        **terms: Any,
    ) -> Certificate:
        """Put the claims in a certificate about outputs that came from elsewhere."""
        by = subgroup_columns(question.by, design.n_rows)
        stopping = SAME_AT_EVERY_LOOK if design.anytime else FIXED_SAMPLE
        certificate = make_certificate(
            self.claims,
            n_rows=design.n_rows,
            seed=design.seed,
            data=[*data, design.column, by],
            confidence_level=question.confidence_level,
            scope=self.scope(design),
            assumptions=[*design_assumptions(design), unseen, stopping, *self.assumptions],
            notes=self.notes,
            cautions=self.cautions,
            trail=self.trail,
            **{"method": FIXED_MODEL, "subject": "the model that gave these outputs", **terms},
        )
        facts = {MEASURED: self.measured, PER: isinstance(design, Grouped) and design.per}
        return certificate.amended(provenance={key: each for key, each in facts.items() if each})


def check_design(metrics: Sequence[Metric], design: Design) -> None:
    """Refuse a metric that has no bound under this design."""
    for metric in metrics:
        if design.anytime and not metric.is_anytime:
            raise Refusal(
                f"{metric} has no bound that may be watched as rows arrive.",
                "Leave it out, or fix the number of rows beforehand and certify once, without "
                "{anytime}.",
            )
        if isinstance(design, Stratified) and design.is_population and not _is_mean(metric):
            raise Refusal(
                f"{metric} is no average over rows, so it has no bound from a stratified sample.",
                "With {strata}, choose from {able}. For cases and controls, give {prevalence}.",
                able=name_metrics(_is_mean),
            )
        if metric.draws_rows and not design.is_independent:
            raise Refusal(
                f"{metric} is no average over rows, and its bound needs them to be independent.",
                "With {option}, choose from {able}.",
                option=Option(design.option),
                able=name_metrics(lambda each: not each.draws_rows),
            )


def _is_mean(metric: Metric) -> bool:
    return isinstance(metric, MeanMetric | Rate | SelectionRate | Answered)


def claim_all(
    question: Question,
    outputs: Outputs,
    design: Design,
    measure: Callable[[Subset, Design], Figures] | None = None,
) -> Findings:
    """Claim every metric on every population.

    The budget is split equally among the metrics, of which two that say one thing count once. A
    metric's share is split among the populations and its classes, so that no metric's share depends
    on how many classes another one found. ``measure`` gives the plain figures of some rows, under
    their own design, if the outputs were capped beforehand.
    """
    check_design(question.metrics, design)
    metrics = [each.with_cap(question.cap) for each in question.metrics]
    by = subgroup_columns(question.by, design.n_rows)
    subgroups = find_subgroups(by, question.levels, design)
    targets: list[list[Any]] = [[None] for _ in metrics]
    assumptions, notes = [], []
    if any(metric.task == "classification" for metric in metrics):
        classes = Classes(question, outputs, design)
        targets = [classes.targets(metric) for metric in metrics]
        assumptions, notes = classes.assumptions, classes.notes
    claims, pooled = _claim_populations(question, metrics, targets, subgroups, outputs, design)
    notes += _describe_twins(metrics)
    assumptions += [in_range(each.name, each.range) for each in metrics if isinstance(each, Loss)]
    notes += describe_draws(metrics, targets, design)
    found = Findings(claims, [*assumptions, *subgroups.assumptions], [*notes, *subgroups.notes])
    found = replace(found, measured={LEFT_OUT: subgroups.left_out} if subgroups.left_out else {})
    found = found.with_pooled(pooled, design)
    if any(metric.task == "classification" for metric in metrics):
        found = replace(found, trail=count_confusion(outputs))
    if (measure := measure or _error_measure(metrics, outputs, design)) is None:
        return found
    figures = measure(slice(None), design)
    for name, rows, _ in subgroups.populations:
        if name is not None and len(taken := _positions(rows, design)):
            figures.setdefault("subgroups", {})[name] = measure(taken, design.take(taken))
    return found.with_figures(figures, design)


def _claim_populations(
    question: Question,
    metrics: Sequence[Metric],
    targets: Sequence[Sequence[Any]],
    subgroups: Subgroups,
    outputs: Outputs,
    design: Design,
) -> tuple[list[Claim], list[float | None]]:
    """Return the claims, a population at a time, and each one's figure pooled over rows."""
    check_comparable(metrics, {each.column: each.rows for each in subgroups.columns})
    check_n_claims(len(subgroups.populations) * sum(map(len, targets)), "metrics")
    n_events = len(metrics) - len(_twins(metrics))
    everyone = [Population(None, slice(None), 1.0)]
    wanted, places = [], []
    for metric, own in zip(metrics, targets, strict=True):
        is_gap = metric.compares_levels
        asked = [*product(own, subgroups.columns)] if is_gap else own
        for target in asked:  # outermost, since the outputs keep only one class's rows at hand
            for at, (name, rows, share) in enumerate(everyone if is_gap else subgroups.populations):
                budget = question.budget.share(share).split(n_events * len(asked))
                wanted.append(
                    Wanted(metric, outputs, target, design, rows, budget, question.two_sided, name)
                )
                places.append(at)
    claims, pooled = claim_each(wanted, len(wanted))
    order = sorted(range(len(claims)), key=places.__getitem__)
    return [claims[at] for at in order], [pooled[at] for at in order]


def check_n_claims(n_claims: int, fewer: str) -> None:
    """Refuse too many claims. ``fewer`` lists what to cut, beside classes and subgroups."""
    if n_claims > MAX_CLAIMS:
        raise Refusal(
            f"That would be {n_claims:,} claims, and the limit is {MAX_CLAIMS:,}. Ask for fewer "
            f"{fewer}, classes or subgroups."
        )


def _twins(metrics: Sequence[Metric]) -> list[Metric]:
    """Return the metrics that only say again what another one of them says."""
    names = {metric.name for metric in metrics}
    return [metric for metric in metrics if metric.same_as and metric.same_as in names]


def _describe_twins(metrics: Sequence[Metric]) -> list[str]:
    return [
        f"The claims on {each.same_as} and {each.name} say one thing, and cost one share."
        for each in _twins(metrics)
    ]


def _error_measure(
    metrics: Sequence[Metric], outputs: Outputs, design: Design
) -> Callable[[Subset, Design], Figures] | None:
    if not any(isinstance(metric, Capped) for metric in metrics):
        return None
    truth, errors, _ = Residuals.of(*outputs.paired(), design)
    return lambda rows, own: measure_errors(metrics, [Residuals(truth[rows], errors[rows], own)])


def _positions(rows: Subset, design: Design) -> Rows:
    return np.arange(design.n_rows)[rows] if isinstance(rows, slice) else rows
