"""The total losses that a private draw needs, from shared paths where a grid has them.

No model comes of this, so a candidate that is drawn is then fitted plainly, and its claim counts
that model's own losses. The fit sees only the draw and the learning rows, so it is as private.
Only candidates whose every fit is the same take part, so that it is also the model that was drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sklearn.pipeline import make_pipeline

from riskbound.evaluation.losses import MeanLoss
from riskbound.fitting import Data, PredictionScorer, ResponseScorer
from riskbound.fitting.fingerprint import fingerprint
from riskbound.fitting.recipes import group_candidates
from riskbound.fitting.rows import Rows
from riskbound.methods.base import Problem, model_output
from riskbound.methods.candidates import is_repeatable, split_pipeline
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
    positions = [
        position
        for group in group_candidates(problem.candidates, problem.data, [scorer])
        if group.path and len(group.finals) >= _FEWEST_TO_SHARE
        for position in group.finals
        if is_repeatable(problem.candidates[position])
    ]
    positions = _row_wise(problem, learn, positions)
    fitter = replace(problem.fitter, cache=None)  # the totals are secret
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


def _row_wise(problem: Problem, learn: Rows, positions: list[int]) -> list[int]:
    """Keep the candidates whose transformers pass the very check that a plain fit would meet."""
    steps = {at: split_pipeline(problem.candidates[at])[0] for at in positions}
    keys = {at: fingerprint(steps[at]) or at for at in positions}
    distinct = {keys[at]: steps[at] for at in positions if steps[at]}
    passed = problem.fitter.map(partial(_passes, problem.data, learn), distinct.values())
    refused = {key for key, has_passed in zip(distinct, passed, strict=True) if not has_passed}
    return [at for at in positions if keys[at] not in refused]


def _passes(data: Data, learn: Rows, steps: list[tuple[str, Any]]) -> bool:
    try:
        fitted = data.fit(make_pipeline(*(step for _, step in steps), "passthrough"), learn)
        check_steps_row_wise(fitted, data.X, learn)
    except Exception:  # the plain fit reports it
        return False
    return True
