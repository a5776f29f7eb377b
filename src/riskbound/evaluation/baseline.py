"""Claims about each model less one baseline, on every metric and population."""

from collections.abc import Iterator
from typing import Any

from riskbound._base.labels import fold
from riskbound._base.refusal import Option, Refusal
from riskbound._base.words import list_some
from riskbound.evaluation.baseline_comparison import PAIRED, Entry
from riskbound.evaluation.claims import Wanted, claim_each
from riskbound.evaluation.classes import Classes
from riskbound.evaluation.entrants import Entrants, about_model
from riskbound.evaluation.joint import Findings, check_design, check_n_claims
from riskbound.evaluation.question import Question
from riskbound.evaluation.subgroups import LEFT_OUT, find_subgroups, subgroup_columns
from riskbound.evaluation.weighting import describe_draws
from riskbound.metrics import Metric
from riskbound.metrics.paired import Compared, Difference, Own, name_pair
from riskbound.sampling import Design


def find_baseline(typed: object, entrants: Entrants) -> str:
    """Return the baseline's name, in any letter case unless that would be ambiguous."""
    models, text = list(entrants.outputs), str(typed)
    found = [text] if text in models else [name for name in models if fold(name) == fold(text)]
    if len(found) != 1:
        raise Refusal(
            Option("baseline", text),
            "must name one of the models: {models}.",
            models=list_some(models, 20),
        )
    return found[0]


def claim_against(
    baseline: str, entrants: Entrants, question: Question, design: Design, *, own_bounds: bool
) -> Findings:
    """Bound each other model's difference from the baseline, and each one's own value if asked.

    The budget goes to populations, metrics and classes as in a certificate about one model. What
    each gets is split equally among the differences; or half of it, and half among the own bounds.
    """
    metrics = question.metrics
    check_design(metrics, design)
    subgroups = find_subgroups(
        subgroup_columns(question.by, design.n_rows), question.levels, design
    )
    targets, about_classes = _targets(baseline, entrants, question, design)
    plan = [
        (model, each, target, len(metrics) * len(own) * n_alike)
        for metric, own in zip(metrics, targets, strict=True)
        for target in own
        for model, each, n_alike in _quantities(metric, baseline, entrants, own_bounds)
    ]
    check_n_claims(len(subgroups.populations) * len(plan), "models, metrics")
    plan.sort(key=lambda step: isinstance(step[1], Own))
    wanted, figures = [], []
    for subgroup, rows, share in subgroups.populations:
        for model, each, target, n_parts in plan:
            outputs, budget = entrants.outputs[model], question.budget.share(share).split(n_parts)
            own = design.about(model, *[baseline] * isinstance(each, Difference))
            wanted.append(
                Wanted(each, outputs, target, own, rows, budget, question.two_sided, subgroup)
            )
            about, theirs = getattr(each.base, "of", None if target is None else str(target)), None
            if isinstance(each, Difference):
                _, about, theirs = each.pair(outputs, target, design.about(baseline), rows)
            figures.append((model, about, theirs))
    claims, pooled = claim_each(wanted, len(wanted))
    entries = [
        list(Entry(claim.metric, claim.of, claim.subgroup, *each))
        for claim, each in zip(claims, figures, strict=True)
    ]
    found = Findings(
        claims,
        [*entrants.assumptions, *about_classes.assumptions, *subgroups.assumptions],
        [*about_classes.notes, *describe_draws(metrics, targets, design), *subgroups.notes],
        measured={PAIRED: entries} | ({LEFT_OUT: subgroups.left_out} if subgroups.left_out else {}),
    )
    return found.with_pooled(pooled, design)


def _quantities(
    metric: Metric, baseline: str, entrants: Entrants, own_bounds: bool
) -> Iterator[tuple[str, Compared, int]]:
    """Yield whose outputs each claim reads, what it is about, and the inverse of its share."""
    models, theirs = entrants.outputs, entrants.outputs[baseline]
    for name in models:
        if name != baseline:
            difference = Difference(metric, name_pair(name, baseline), theirs)
            yield name, difference, (len(models) - 1) * (1 + own_bounds)
    for name in models if own_bounds else ():
        yield name, Own(metric, name), 2 * len(models)


def _targets(
    baseline: str, entrants: Entrants, question: Question, design: Design
) -> tuple[list[list[Any]], Findings]:
    """Return the classes that each metric's claims are about, which every model must share."""
    if not any(metric.task == "classification" for metric in question.metrics):
        return [[None] for _ in question.metrics], Findings([])
    targets, assumptions, notes = {}, [], []
    for name, outputs in entrants.outputs.items():
        try:
            classes = Classes(question, outputs, design)
            targets[name] = [classes.targets(metric) for metric in question.metrics]
        except Refusal as refusal:
            raise about_model(name, refusal) from None
        assumptions += classes.assumptions
        notes += classes.notes
    for name, own in targets.items():
        if own != targets[baseline]:
            raise Refusal(
                f"{name!r} and {baseline!r} do not predict the same classes.",
                "List those to compare them on with {labels}.",
            )
    return targets[baseline], Findings([], assumptions, notes)
