"""Compare models on the same items: paired differences, and the ranks that they allow."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any, Literal

import numpy as np

from riskbound._base.inputs import as_column, as_numbers
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.bounds.gaffke import MAX_LEVELS
from riskbound.certificate.assumptions import UNSEEN_ROWS, in_range
from riskbound.certificate.trail import recorded
from riskbound.certificate.view import COMPARISON
from riskbound.evaluation.comparison import Comparison, name_pair
from riskbound.evaluation.joint import Findings, claim_one
from riskbound.evaluation.pairing import match_items
from riskbound.evaluation.question import Question
from riskbound.evaluation.weighting import measure_pooled
from riskbound.metrics import Outputs
from riskbound.metrics.given import DIFFERENCE, LOSS_DIFFERENCE
from riskbound.metrics.ranges import rescale
from riskbound.sampling import make_design

__all__ = ["Comparison", "compare"]

MAX_MODELS = 300
# Real-valued differences are binned, outward. Many pairs share this many bins, down to a least.
_LEVELS_IN_ALL, _FEWEST_LEVELS = 200_000, 256
_UNSEEN_ITEMS = UNSEEN_ROWS.worded(
    "no model was trained, tuned or entered in the comparison by looking at these rows"
)


@recorded("scores", "groups")
def compare(
    scores: Any,
    *,
    score_range: tuple[float, float] | None = None,
    higher_is_better: bool = True,
    groups: Any = None,
    per: Literal["group", "row"] | None = None,
    max_group_size: int | None = None,
    tasks: Any = None,
    shares: Mapping[Any, float] | None = None,
    confidence_level: float = 0.95,
    anytime: bool = False,
    bound: Literal["gaffke", "kl"] = "gaffke",
) -> Comparison:
    """Bound the difference in mean score between every two models, all together, and rank them.

    Parameters
    ----------
    scores : dict of name to scores, or a frame with a column for each model
        Each model's score on each item. Arrays and lists are matched by position. Dicts and pandas
        series are matched by their keys, which are the items' ids.
    score_range : (float, float)
        Limits that hold for every possible item. If every score is 0 or 1 it may be left out.
    higher_is_better : bool
        False for losses. Rank 1 is the best either way.
    groups : array of shape (n_items,), optional
        The independent unit that each item belongs to, such as the passage that it asks about. It
        is in the first model's order or, like the scores, keyed by id.
    per, max_group_size : optional
        As in :func:`certify`.
    tasks : array of shape (n_items,), optional
        Each item's task, given as ``groups`` is. A model's mean is then that of its tasks' means.
    shares : dict of task to float, optional
        The tasks' weights, if they are not equal.
    confidence_level : float
        The probability that all differences and all ranks are right together.
    anytime : bool
        Make claims that hold however often you add items and look again. They are wider.
    bound : {"gaffke", "kl"}
        On 0/1 scores, Gaffke's bound decides as the exact sign test does.

    Examples
    --------
    >>> result = compare({"old": [1] * 150 + [0] * 50, "new": [1] * 160 + [0] * 40})
    >>> result.could_be_best, result.ranks["old"]
    (['new'], (2, 2))
    """
    columns, sampled = _paired(_by_model(scores), {"groups": groups, "tasks": tasks})
    values: dict[str, Any] = {}
    unit: dict[str, Any] = {}
    n_rows = None
    for name, column in columns.items():
        what = f"scores[{name!r}]"
        values[name] = as_numbers(as_column(column, what, n_rows), what)
        unit[name], limits = rescale(values[name], score_range, what, "score_range")
        n_rows = len(unit[name])
    assert n_rows is not None
    pairs, span = list(combinations(unit, 2)), limits[1] - limits[0]
    n_levels = int(np.clip(_LEVELS_IN_ALL // len(pairs), _FEWEST_LEVELS, MAX_LEVELS))
    design = make_design(
        n_rows,
        **sampled,
        per=per,
        max_group_size=max_group_size,
        shares=shares,
        bound=bound,
        anytime=bool(anytime),
        n_levels=n_levels,
    )
    metric = replace(DIFFERENCE if higher_is_better else LOSS_DIFFERENCE, limits=(-span, span))
    question = Question(metrics=[metric], confidence_level=confidence_level, two_sided=True)
    share, claims, pooled = question.budget.split(len(pairs)), [], []
    for a, b in pairs:
        gaps, pair = (
            Outputs(None, (1 + (unit[a] - unit[b])) / 2),
            replace(metric, about=name_pair(a, b)),
        )
        claims.append(claim_one(pair, gaps, None, design, slice(None), share, two_sided=True))
        pooled.append(measure_pooled(pair, gaps, None, design, slice(None)))
    found = Findings(claims, [in_range("score" if higher_is_better else "loss", limits)])
    certificate = found.with_pooled(pooled, design).certificate(
        question,
        design,
        list(values.values()),
        _UNSEEN_ITEMS,
        method=COMPARISON,
        subject=f"the {len(values)} models that gave these scores",
    )
    means = [[name, design.average(each)] for name, each in values.items()]
    return Comparison.from_certificate(
        certificate.amended(provenance={"seed": None, "means": means})
    )


def _by_model(scores: Any) -> dict[str, Any]:
    if isinstance(scores, Mapping):
        named = list(scores.items())
    elif hasattr(scores, "columns"):
        named = [(name, scores[name]) for name in scores.columns]
    else:
        raise Refusal(
            "compare takes each model's scores under its name, as in {'a': scores_a, 'b': "
            f"scores_b}}, or a frame with a column for each model, not a {type(scores).__name__}."
        )
    columns = {str(name): column for name, column in named}
    if len(columns) < max(2, len(named)):
        raise Refusal(
            "A comparison needs two or more models, each with a name of its own, but there is "
            f"{list_some(name for name, _ in named) or 'none'}. To bound one model's score, "
            "certify it."
        )
    if len(columns) > MAX_MODELS:
        raise Refusal(
            f"There are {len(columns):,} models, and the limit is {MAX_MODELS}. Are models and "
            "items swapped? If not, choose a shortlist on other items."
        )
    return columns


def _paired(
    columns: dict[str, Any], sampled: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Put scores that are keyed by item id, and their groups and tasks, in one order."""
    sources = {f"model {name!r}": column for name, column in columns.items()}
    keyed = {name: each for name, each in sources.items() if hasattr(each, "keys")}
    if keyed:
        keyed |= {name: each for name, each in sampled.items() if hasattr(each, "keys")}
    ids = {name: list(each.keys()) for name, each in keyed.items()}
    values = {n: list(v.values()) if isinstance(v, Mapping) else v for n, v in keyed.items()}
    first = next(iter(ids.values()), [])
    is_in_order = all(each == first for each in ids.values())
    if not is_in_order or (sampled["groups"] is None and len(set(first)) < len(first)):
        if not is_in_order and not sources.keys() <= keyed.keys():
            raise Refusal(
                "Some scores are keyed by item id, in different orders, and some are not. Key them "
                "all, or pass arrays in one order."
            )
        fix = "Average each item's repeats. If they are different items, pass plain arrays."
        for name, order in match_items(ids, if_repeated=fix).items():
            values[name] = np.asarray(values[name], dtype=object)[order]
    paired = [values.get(name, column) for name, column in sources.items()]
    sampled = {name: values.get(name, each) for name, each in sampled.items()}
    return dict(zip(columns, paired, strict=True)), sampled
