"""The total losses that a private draw needs, from shared paths where a grid has them.

No model comes of this, so a candidate that is drawn is then fitted plainly, and its claim counts
that model's own losses. The fit sees only the draw and the learning rows, so it is as private.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.pipeline import make_pipeline

from riskbound.evaluation.losses import MeanLoss
from riskbound.fitting import PredictionScorer, ResponseScorer
from riskbound.fitting.recipes import Group, group_candidates
from riskbound.fitting.rows import Rows
from riskbound.methods.base import Problem, model_output
from riskbound.methods.row_wise import check_steps_row_wise

ROWS_TO_PROBE = 20
_FEWEST_TO_SHARE = 4  # Fewer would not repay fitting the winner again.


def shared_totals(problem: Problem, learn: Rows, rows: Rows, loss: MeanLoss) -> dict[int, float]:
    """Return, by position, the total loss on ``rows`` of candidates that share work.

    One that fails, on ``rows`` or on a few learning rows, is left out. The plain fit then tells
    the two cases apart, so that the certifying rows never decide who may be drawn.
    """
    total = _Total(loss, problem.labels)
    scorer = ResponseScorer(total.of_model) if loss.needs_score else PredictionScorer(total)
    groups = [
        group
        for group in group_candidates(problem.candidates, problem.data, [scorer])
        if group.path and len(group.finals) >= _FEWEST_TO_SHARE
    ]
    fitter = replace(problem.fitter, cache=None)  # the totals are secret
    chains = {group.chain: group for group in groups if group.chain}
    passed = fitter.map(_RowWise(problem, learn), chains.values()) if chains else []
    refused = {chain for chain, is_row_wise in zip(chains, passed, strict=True) if not is_row_wise}
    positions = [at for group in groups if group.chain not in refused for at in group.finals]
    candidates, tests = [problem.candidates[at] for at in positions], [learn[:ROWS_TO_PROBE], rows]
    probed, scored = fitter.score_tests(candidates, problem.data, learn, tests, scorer)
    return {
        position: float(scored.test[index, 0])
        for index, position in enumerate(positions)
        if not probed.errors[index] and not scored.errors[index]
    }


@dataclass(frozen=True)
class _Total:
    loss: MeanLoss
    labels: Sequence[Any] | None

    def __call__(self, y_true: Any, output: Any, rows: Rows | None = None) -> float:
        return float(self.loss(y_true, output).sum())

    def of_model(self, model: Any, X: Any, y_true: Any) -> float:
        return self(y_true, model_output(model, X, self.loss, self.labels))


@dataclass(frozen=True)
class _RowWise:
    """Says whether a group's transformers can be fitted, and treat each row on its own."""

    problem: Problem
    learn: Rows

    def __call__(self, group: Group) -> bool:
        steps = make_pipeline(*(step.estimator for step in group.transformers), "passthrough")
        try:
            fitted = self.problem.data.fit(steps, self.learn)
            check_steps_row_wise(fitted, self.problem.data.X, self.learn)
        except Exception:  # the plain fit reports it
            return False
        return True
