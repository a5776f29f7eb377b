"""Choose a threshold on the certifying rows, and claim what it achieves and what it costs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from riskbound._base.inputs import Subset
from riskbound._base.refusal import Option, Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate import Caution, Claim, make_claim
from riskbound.decisions.digits import clear_gaps, in_gap, just_above, just_below
from riskbound.decisions.goal import TARGETS_SHARE, Goal, is_reversed
from riskbound.decisions.shortfall import explain
from riskbound.decisions.target_test import TargetTest, counted_rows, draw_rows, make_tests
from riskbound.evaluation.claims import Wanted, claim_one
from riskbound.evaluation.cut import Counts, Cut, CutFindings, Ranked, traded_for
from riskbound.evaluation.joint import Findings
from riskbound.evaluation.question import Question
from riskbound.evaluation.scores import settle_scores
from riskbound.evaluation.subgroups import LEFT_OUT, find_subgroups, subgroup_columns
from riskbound.metrics import Metric, Outputs
from riskbound.metrics.answered import WHEN_ABSTAINING, Answered
from riskbound.metrics.metric import HIGHER_IS_BETTER
from riskbound.metrics.rates import PRECISION, RECALL, SPECIFICITY, Rate
from riskbound.metrics.zero_one import ZeroOne
from riskbound.sampling import Design, Grouped, Independent, PooledGroups


def certify_threshold(
    goal: Goal, question: Question, outputs: Outputs, design: Design, walk: Sequence[float] = ()
) -> CutFindings:
    """Return the boldest threshold that is certified to meet ``goal``, with the claims at it.

    ``question.metrics`` are claimed as well, and may be none. ``walk`` is from ``goal.plan_walk``,
    and must be independent of these rows. The result has the ``threshold``, and its ``scope``
    names it.

    Raises
    ------
    NotCertified
        If no threshold passes.
    """
    check_goal(goal, question, design)
    outputs, found = settle(goal, question, outputs, design)
    of = None if goal.abstain else str(outputs.positive)
    ranked = Ranked.of(outputs, abstain=goal.abstain)
    subgroups = find_subgroups(
        subgroup_columns(question.by, design.n_rows), question.levels, design
    )
    tests = make_tests(goal, ranked, design, subgroups.populations, question.budget, walk)
    if (threshold := _choose(tests)) is None:
        raise explain(tests, ranked, of, design.count(slice(None)), design.unit)

    metrics = _metrics(goal, question)
    tried = {(test.target.metric.name, test.subgroup): test for test in tests}
    wanted = [(metric, each) for each in subgroups.populations for metric in metrics]
    # No share of everyone's may depend on how many subgroups the rows turned out to have.
    everywhere = "*" if len(subgroups.populations) > 1 else None
    done = {each.metric.name for each in goal.targets if each.requirement.subgroup == everywhere}
    rest = question.budget.share(1 - TARGETS_SHARE).split(max(1, len(metrics) - len(done)))
    # One class's order statistic is independent of the other class's rows.
    is_free = isinstance(design, Independent) and _is_one_order_statistic(tests)
    is_alone = is_free and [test.subgroup for test in tests] == [None]
    claims, pooled = [], []
    for metric, (name, rows, share) in wanted:
        budget = rest.share(share)
        if test := tried.get((metric.name, name)):
            claim = _claim(metric, of, *test.evidence(threshold), test.budget)
        elif metric.by_prediction and name is None and is_alone:
            claim = _claim(metric, of, *_by_odds(metric, ranked, threshold, tests[0]), budget)
        elif _moves(metric):
            is_other = isinstance(metric, Rate) and metric.is_member == tests[0].target.wants_high
            is_fixed = is_free and is_other
            evidence = _at_any(metric, draw_rows(metric, ranked, design, rows), threshold, is_fixed)
            claim = _claim(metric, of, *evidence, budget)
        else:
            target = outputs.positive if metric.classes else None
            claim = claim_one(Wanted(metric, outputs, target, design, rows, budget))
        claims.append(replace(claim, subgroup=name))
        pooled.append(_pooled(metric, claim, ranked, design, rows, threshold))

    found = replace(
        found,
        claims=claims,
        assumptions=[*found.assumptions, *subgroups.assumptions],
        notes=[*found.notes, *subgroups.notes, *_describe(goal, design)],
        cautions=_cautions(goal, ranked, threshold),
        measured={LEFT_OUT: subgroups.left_out} if subgroups.left_out else {},
    )
    found = found.with_pooled(pooled, design)
    drawn = tuple(m.quantity() for m in metrics if m.by_prediction or m.draws_rows)
    drawn = drawn if _counts_groups(design) else ()
    return CutFindings.at(Cut(threshold, of, is_chosen=True), found, outputs, drawn)


def check_goal(goal: Goal, question: Question, design: Design) -> None:
    """Refuse what no outputs could make valid. A search calls this before it fits anything."""
    instead = "or fix a threshold on other rows and certify the model at that one."
    if design.anytime:
        why = "The threshold would change at each look, and every look must be about one model."
        raise Refusal(why, "Leave out {anytime}, {instead}", instead=instead)
    if not isinstance(design, Independent | Grouped):
        why = "A threshold can be chosen only on independent rows or groups."
        raise Refusal(why, "Leave out {it}, {instead}", it=Option(design.option), instead=instead)
    if question.two_sided:
        why = "At a threshold chosen on the certifying rows, only the side that hurts is bounded."
        raise Refusal(why, "Leave out {two_sided}, {instead}", instead=instead)
    for metric in _metrics(goal, question):
        if not _moves(metric) and (metric.needs == "predictions" or goal.abstain):
            why = f"{metric} has no bound at a threshold that is chosen on the certifying rows."
            raise Refusal(why, "Leave it out of {metrics}, {instead}", instead=instead)
        if goal.abstain and not isinstance(metric, Answered):
            why = f"{metric} has no bound for a model that declines rows."
            raise Refusal(why, "Leave it out of {metrics}.")


def _moves(metric: Metric) -> bool:
    """Whether a metric is a rate that is counted at the threshold."""
    return isinstance(metric, Rate | ZeroOne | Answered)


def _metrics(goal: Goal, question: Question) -> list[Metric]:
    """List the targets' metrics, then what they cost, then the caller's own."""
    metrics = [target.metric for target in goal.targets]
    if goal.abstain:
        further = [WHEN_ABSTAINING.get(metric.name, metric) for metric in question.metrics]
        metrics += [traded_for(metrics[0]), *further]
    else:
        named = [each for each in [*metrics, *question.metrics] if isinstance(each, Rate)]
        kinds = {(each.by_prediction, each.is_member) for each in named}
        usual = (RECALL, SPECIFICITY, PRECISION)
        metrics += [each for each in usual if (each.by_prediction, each.is_member) not in kinds]
        metrics += question.metrics
    return list({metric.name: metric for metric in metrics}.values())


def settle(
    goal: Goal, question: Question, outputs: Outputs, design: Design
) -> tuple[Outputs, Findings]:
    """Return the outputs with their classes, of which a requirement may name the positive one."""
    if not goal.abstain:
        labels = outputs.true_classes[0] if question.labels is None else list(question.labels)
        question = replace(question, pos_label=goal.positive(labels, question.pos_label))
    return settle_scores(question, outputs, design, abstain=goal.abstain)


def _is_one_order_statistic(tests: Sequence[TargetTest]) -> bool:
    """Whether the threshold depends on the scores of one class alone."""
    kinds = {(each.target.metric.by_prediction, each.target.wants_high) for each in tests}
    return kinds in ({(False, False)}, {(False, True)})


def _choose(tests: Sequence[TargetTest]) -> float | None:
    """Return the boldest threshold that all the tests pass; or, if they pull apart, the middle."""
    walk = next((test.walk for test in tests if test.walk), ())
    levels = np.unique(np.concatenate([test.rows.scores for test in tests]))
    gaps = clear_gaps(levels, [test.rows.scores for test in tests])
    is_clear = gaps[:, 0] < gaps[:, 1]
    thresholds = np.array(walk, float) if walk else np.append(levels, np.inf)[is_clear]
    passed = np.sort(thresholds[np.all([test.passes(thresholds) for test in tests], axis=0)])
    if not passed.size:
        return None
    pulls = {test.target.wants_high for test in tests}
    chosen = float(passed[passed.size // 2 if len(pulls) > 1 else 0 if True in pulls else -1])
    if walk:
        return chosen
    gap = gaps[np.searchsorted(levels, chosen)]
    ends, at = gap[np.isfinite(gap)], int(np.isfinite(gap[0]))
    if _is_one_order_statistic(tests):
        return just_above(ends, at) if True in pulls else just_below(ends, at)
    return in_gap(ends, at)


def _at_any(
    metric: Metric, rows: Ranked, threshold: float, is_fixed: bool
) -> tuple[str, dict[str, Any], int]:
    """Return a theorem that holds at every threshold, unless these rows did not move this one."""
    counts = rows.counts(threshold)
    wrong, n = map(int, counts.of(metric))
    if metric.by_prediction:
        return "threshold-ratio", {"n_errors": wrong, "n": rows.scores.size}, n
    if isinstance(metric, ZeroOne):
        return "threshold-error", {"n_errors": wrong, "n_positives": int(counts.misses)}, n
    return "binomial" if is_fixed else "threshold-band", {"n_errors": wrong}, n


def _by_odds(
    metric: Metric, rows: Ranked, threshold: float, test: TargetTest
) -> tuple[str, dict[str, Any], int]:
    """Bound precision or NPV from the classes' rates, where ``test`` alone set the threshold."""
    counts = rows.counts(threshold)
    negatives, positives = ([*map(int, counts.of(each))] for each in (SPECIFICITY, RECALL))
    (negatives if test.target.wants_high else positives)[0] = test.allowed
    is_flagged = isinstance(metric, Rate) and metric.is_member
    own, others = (positives, negatives) if is_flagged else (negatives, positives)
    wrong, n = map(int, counts.of(metric))
    return "threshold-odds", {"n_errors": wrong, "own": own, "others": others}, n


def _claim(
    metric: Metric, of: str | None, theorem: str, inputs: dict[str, Any], n: int, budget: Budget
) -> Claim:
    scale = HIGHER_IS_BETTER if metric.higher_is_better else (0.0, 1.0)
    of, note = of if metric.classes else None, None if n else "There is no such row."
    return make_claim(
        metric.name, theorem, inputs, n=n, budget=budget, scale=scale, of=of, note=note
    )


def _counts_groups(design: Design) -> bool:
    return not isinstance(design, Independent | PooledGroups)


def _pooled(
    metric: Metric, claim: Claim, ranked: Ranked, design: Design, rows: Subset, threshold: float
) -> float | None:
    """Return a rate over all rows, if the groups' sizes, and not just the draw, set it apart."""
    if not (_counts_groups(design) and _moves(metric)) or claim.estimate is None:
        return None
    rows = counted_rows(metric, ranked, rows)
    units, own = design.units[rows], ranked.take(rows)
    kinds = 2 * (own.scores < threshold) + (own.is_wanted == 0)  # in the order of Counts
    by_row, by_group = (
        metric.from_error_rate(float(np.divide(*Counts(*np.bincount(kinds, w, 4)).of(metric))))
        for w in (None, 1 / np.bincount(units)[units])
    )
    margin = (
        claim.estimate - claim.lower if metric.higher_is_better else claim.upper - claim.estimate
    )
    return by_row if abs(by_row - by_group) > margin / 2 else None


def _describe(goal: Goal, design: Design) -> list[str]:
    texts = " and ".join(dict.fromkeys(target.requirement.text for target in goal.targets))
    notes = [
        f"The threshold was chosen on the tested rows to meet {texts}, and the bounds allow for "
        "that. They are about no other threshold, and no refitted model."
    ]
    if design.is_grouped:
        notes.append(
            "At most one row was drawn at random from each group, and for a rate within a class, "
            "one of that class. The measured figures are those of the rows drawn."
        )
    return notes


def _cautions(goal: Goal, ranked: Ranked, threshold: float) -> list[Caution]:
    if not goal.abstain and is_reversed(ranked):
        why = "That class has the lower scores here. Give its own score, or name the other class."
        return [Caution("The scores run the wrong way.", why)]
    is_flagged = ranked.scores >= threshold
    if goal.abstain or is_flagged.any() != is_flagged.all():
        return []
    lead = f"At this threshold the model flags {'every' if is_flagged[0] else 'no'} tested row."
    return [
        Caution(lead, "Any model can meet the target so. A better one or more rows would help.")
    ]
