"""Compare models on the same items: with each other, for ranks, or with one baseline."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, Literal, overload

import numpy as np

from riskbound._base.refusal import Option, Refusal
from riskbound.bounds.gaffke import MAX_LEVELS
from riskbound.certificate.assumptions import UNSEEN_ROWS
from riskbound.certificate.trail import recorded
from riskbound.certificate.view import AGAINST_BASELINE, COMPARISON
from riskbound.evaluation.baseline import claim_against, find_baseline
from riskbound.evaluation.baseline_comparison import BaselineComparison, describe_direction
from riskbound.evaluation.claims import Wanted, claim_each
from riskbound.evaluation.comparison import FOR_THE_BEST, Comparison, pair_budget
from riskbound.evaluation.entrants import Entrants, choose_metrics, from_outputs, from_scores
from riskbound.evaluation.joint import Findings
from riskbound.evaluation.judging import judged_means, with_saving
from riskbound.evaluation.question import Question
from riskbound.evaluation.subgroups import named_columns
from riskbound.metrics import Cap, Metric, Outputs
from riskbound.metrics.given import DIFFERENCE, LOSS_DIFFERENCE, Values
from riskbound.metrics.paired import Own, name_pair
from riskbound.sampling import Design, Judged, make_design
from riskbound.sampling.draw import Draw

__all__ = ["BaselineComparison", "Comparison", "compare"]

# Real-valued differences are binned, outward. Many pairs share this many bins, down to a least.
_LEVELS_IN_ALL, _FEWEST_LEVELS = 200_000, 256
RANKS_SCORES = (
    "needs {baseline}, the model to measure the others against. To rank models, give their scores, "
    "such as 1 where a prediction is right and 0 where it is wrong."
)
RANKS_EVERYONE = (
    "needs {baseline}, the model to measure the others against in each subgroup. To rank models in "
    "one subgroup, give only its rows."
)
_UNSEEN_ITEMS = UNSEEN_ROWS.worded(
    "no model was trained, tuned or entered in the comparison by looking at these rows"
)


@overload
def compare(scores: Any = None, *, baseline: None = None, **options: Any) -> Comparison: ...
@overload
def compare(scores: Any = None, *, baseline: str | int, **options: Any) -> BaselineComparison: ...
@recorded("scores", "proxy", "y_true", "y_pred", "y_score", "groups", "by")  # type: ignore[misc]
def compare(
    scores: Any = None,
    *,
    baseline: str | int | None = None,
    score_range: tuple[float, float] | None = None,
    higher_is_better: bool = True,
    proxy: Any = None,
    draw: Draw | None = None,
    y_true: Any = None,
    y_pred: Any = None,
    y_score: Any = None,
    metrics: str | Metric | Sequence[str | Metric] | None = None,
    pos_label: Any = None,
    labels: Sequence[Any] | None = None,
    cap: Cap = None,
    own_bounds: bool = False,
    groups: Any = None,
    per: Literal["group", "row"] | None = None,
    max_group_size: int | None = None,
    tasks: Any = None,
    shares: Mapping[Any, float] | None = None,
    by: Any = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    confidence_level: float = 0.95,
    two_sided: bool = False,
    anytime: bool = False,
    bound: Literal["gaffke", "kl"] = "gaffke",
    random_state: int = 0,
) -> Comparison | BaselineComparison:
    """Rank models by their differences, or bound how much worse than a baseline each can be.

    Parameters
    ----------
    scores : dict of name to scores, or a frame with a column for each model
        Each model's score on each item. Arrays and lists are matched by position. Dicts and pandas
        series are matched by their keys, which are the items' ids.
    baseline : str, optional
        One of the models. Each other one is then bounded against it alone, on the side that hurts.
    score_range : (float, float)
        Limits that hold for every possible item. If every score is 0 or 1 it may be left out.
    higher_is_better : bool
        False for losses. Rank 1 is the best either way.
    proxy, draw : optional
        A judge's score of each model on every item, given as ``scores`` is. Those are then NaN but
        for the same random few items. See :func:`certify_losses`.
    y_true, y_pred, y_score : optional
        With ``baseline``, in place of ``scores``: the truth, and each model's predictions or
        scores for AUC under its name.
    metrics, pos_label, labels, cap : optional
        With ``y_true``, as in :func:`certify`. The default is ``accuracy``. A metric must count the
        same rows for every model, as ``sensitivity`` and ``roc_auc`` do and ``precision`` does not.
    own_bounds : bool
        Bound each model's own value too, with half of the failure budget.
    groups : array of shape (n_items,), optional
        The independent unit that each item belongs to, such as the passage that it asks about. It
        is in the first model's order or, like the scores, keyed by id.
    per, max_group_size : optional
        As in :func:`certify`.
    tasks : array of shape (n_items,), optional
        Each item's task, given as ``groups`` is. A model's mean is then that of its tasks' means.
    shares : dict of task to float, optional
        The tasks' weights, if they are not equal.
    by, levels, two_sided : optional
        With ``baseline``, as in :func:`certify`. Without it, differences always have two sides.
    confidence_level : float
        The probability that all that is claimed is right together.
    anytime : bool
        Make claims that hold however often you add items and look again. They are wider.
    bound : {"gaffke", "kl"}
        On 0/1 scores, Gaffke's bound decides as the exact sign test does.
    random_state : int
        Seeds the deal of rows into blocks for ``roc_auc``.

    Examples
    --------
    >>> scores = {"old": [1] * 150 + [0] * 50, "new": [1] * 160 + [0] * 40}
    >>> result = compare(scores)
    >>> result.could_be_best, result.ranks["old"]
    (['new'], (2, 2))
    >>> round(compare(scores, baseline="old").difference("new").lower, 3)
    0.021
    """
    of_outputs = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score, "metrics": metrics}
    of_outputs |= {"pos_label": pos_label, "labels": labels, "cap": cap}
    if baseline is None:
        _refuse_given({"y_true": y_true}, RANKS_SCORES)
        _refuse_given({"by": by, "levels": levels}, RANKS_EVERYONE)
    subgroups = {name: f"by ({name})" for name, _ in named_columns(by)}
    sampled = {"groups": groups, "tasks": tasks}
    sampled |= {subgroups[name]: column for name, column in named_columns(by)}
    question = Question(
        metrics=[],
        pos_label=pos_label,
        labels=labels,
        levels=levels,
        confidence_level=confidence_level,
        two_sided=two_sided or baseline is None,
    )
    if scores is not None or y_true is None:
        _refuse_given(of_outputs, "is for the truth with each model's outputs, not for scores.")
        entrants = from_scores(scores, score_range, higher_is_better, sampled, proxy)
    else:
        of_scores = {"score_range": score_range, "higher_is_better": not higher_is_better or None}
        _refuse_given(of_scores, "is for scores. A metric has its own range and direction.")
        _refuse_given({"proxy": proxy}, "is for scores. Give whether each prediction is right.")
        chosen = choose_metrics(metrics, cap, has_predictions=y_pred is not None or y_score is None)
        entrants = from_outputs(replace(question, metrics=chosen), y_true, y_pred, y_score, sampled)
    by = {name: entrants.sampled[key] for name, key in subgroups.items()}
    question = replace(question, metrics=entrants.metrics, by=by or None)
    n_models = len(entrants.outputs)
    n_pairs = n_models * (n_models - 1) // 2 if baseline is None else n_models - 1
    design = make_design(
        entrants.n_rows,
        groups=entrants.sampled["groups"],
        tasks=entrants.sampled["tasks"],
        per=per,
        max_group_size=max_group_size,
        shares=shares,
        draw=draw,
        **entrants.sampled.get("judged", {}),
        seed=random_state,
        bound=bound,
        anytime=bool(anytime),
        n_levels=int(np.clip(_LEVELS_IN_ALL // n_pairs, _FEWEST_LEVELS, MAX_LEVELS)),
    )
    if isinstance(design, Judged):
        design = replace(design, models=[*entrants.outputs])
    facts: dict[str, Any] = {} if scores is None or proxy is not None else {"seed": None}
    if baseline is None:
        claim = partial(_claim_pairs, entrants, question, own_bounds=bool(own_bounds))
        found = claim(design)
        columns = zip(entrants.outputs, entrants.data, strict=True)
        means = {model: design.about(model).average(column) for model, column in columns}
        means = means if proxy is None else judged_means(means, found.claims)
        facts |= {"means": [*map(list, means.items())]}
        facts |= {FOR_THE_BEST: True} if n_models > 2 else {}
    else:
        facts["baseline"] = name = find_baseline(baseline, entrants)
        claim = partial(claim_against, name, entrants, question, own_bounds=bool(own_bounds))
        found = claim(design)
        found = replace(found, notes=[describe_direction([*found.claims]), *found.notes])
    certificate = found.certificate(
        question,
        design,
        entrants.data,
        _UNSEEN_ITEMS,
        method=COMPARISON if baseline is None else AGAINST_BASELINE,
        subject=f"the {n_models} models that gave these "
        + ("outputs" if scores is None else "scores"),
    )
    certificate = with_saving(certificate, design, lambda other: claim(other).claims)
    kind = Comparison if baseline is None else BaselineComparison
    return kind.from_certificate(certificate.amended(provenance=facts))


def _refuse_given(arguments: Mapping[str, Any], reason: str) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise Refusal(Option(name), reason)


def _claim_pairs(
    entrants: Entrants, question: Question, design: Design, *, own_bounds: bool
) -> Findings:
    """Bound every pair's difference on both sides, and then each model's own mean if asked."""
    (base,), models = entrants.metrics, entrants.outputs
    assert isinstance(base, Values)
    span, budget = base.limits[1] - base.limits[0], question.budget.split(1 + own_bounds)
    gap = replace(DIFFERENCE if base.higher_is_better else LOSS_DIFFERENCE, limits=(-span, span))
    share = pair_budget(budget, len(models))

    def wanted() -> Iterator[Wanted]:
        for a, b in combinations(models, 2):
            gaps = Outputs(None, (1 + (models[a].prediction - models[b].prediction)) / 2)
            metric = replace(gap, about=name_pair(a, b))
            yield Wanted(metric, gaps, None, design.about(a, b), slice(None), share, True)
        for name in models if own_bounds else ():
            own, part = design.about(name), budget.split(len(models))
            yield Wanted(Own(base, name), models[name], None, own, slice(None), part, True)

    claims, pooled = claim_each(wanted(), math.comb(len(models), 2) + own_bounds * len(models))
    return Findings(claims, entrants.assumptions).with_pooled(pooled, design)
