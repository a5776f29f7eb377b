"""One search, checked: the data, the design, the question, the space and the strategy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from riskbound._base.inputs import Rows, in_order
from riskbound._base.refusal import HOLD_OUT, Either, Option, Refusal
from riskbound.evaluation.mean_loss import MeanLoss, mean_loss
from riskbound.evaluation.question import Question
from riskbound.fitting import Data, Fitter
from riskbound.metrics import Cap, MeanMetric, Metric, name_metrics
from riskbound.metrics.capped import cap_spanning
from riskbound.plan.gate import Requirement
from riskbound.sampling import Design
from riskbound.selection.candidates import Space

if TYPE_CHECKING:
    from riskbound.selection.aim import Aim
    from riskbound.selection.strategy import Strategy


@dataclass(frozen=True)
class Scoring:
    """How candidates are scored: ``GridSearchCV``'s arguments, which never touch the guarantee.

    Attributes
    ----------
    by_metric : bool
        Whether one of our metrics selects, and not a scorer of scikit-learn's.
    score_params, split_params : mapping
        The metadata that was routed to each scorer, by its name, and to the splitter.
    """

    scoring: Any = None
    refit: Any = True
    return_train_score: bool = False
    error_score: Any = np.nan
    by_metric: bool = True
    score_params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    split_params: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.refit:
            raise Refusal("refit cannot be turned off: the certificate is about a fitted winner.")
        if not self.raise_errors and not isinstance(self.error_score, Real):
            raise Refusal(f"error_score must be a number or 'raise', not {self.error_score!r}.")

    @property
    def raise_errors(self) -> bool:
        return bool(self.error_score == "raise")


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What the search hands to a method."""

    data: Data
    design: Design
    question: Question
    space: Space
    strategy: "Strategy"
    scoring: Scoring
    fitter: Fitter
    aim: "Aim | None" = None
    requirements: Sequence[Requirement] = ()

    @property
    def n_rows(self) -> int:
        return self.design.n_rows

    def selecting_metric(self, learn: Rows | None = None) -> Metric:
        """Return which of our metrics compares candidates that learn from these rows."""
        if isinstance(self.scoring.scoring, Metric):
            return self.scoring.scoring
        design, question = self.design, self.question
        n_test = None if learn is None else design.count(slice(None)) - design.count(learn)
        merit = self.aim.merit(n_test, question.budget.delta) if self.aim else None
        return merit or question.metrics[0]

    def cap_from(self, rows: Rows) -> Cap:
        """Return the caller's cap, or one learned from ``rows``."""
        return cap_spanning(self.data.y[rows]) if self.question.needs_cap else self.question.cap

    def labels_from(self, rows: Rows | slice = slice(None)) -> list[Any] | None:
        """Return the caller's classes, or those of ``rows``; None for regression."""
        if not self.space.is_classification:
            return None
        if self.question.labels is not None:
            return list(self.question.labels)
        y = self.data.y[rows]
        # Sorting every row's text takes seconds for a million of them.
        return in_order(set(y.tolist())) if y.dtype == object else list(np.unique(y).tolist())

    def loss(self, method: Option, rows: Rows | None = None) -> MeanLoss:
        """Return the one bounded mean loss to certify, with any cap learned from ``rows``.

        Without ``rows`` it serves only to check what kind of loss it is.
        """
        first, *others = self.question.metrics
        cap = self.cap_from(np.arange(self.n_rows) if rows is None else rows)
        if others or (loss := mean_loss(first, cap=cap, labels=self.labels_from())) is None:
            raise Refusal(
                "",
                "{method} certifies one bounded mean loss ({means}{own}), not {asked}. {hold_out} "
                "takes any metric.",
                method=method,
                means=name_metrics(lambda metric: isinstance(metric, MeanMetric)),
                own=Either(" or a Loss"),
                asked=", ".join(map(str, self.question.metrics)),
                hold_out=HOLD_OUT,
            )
        return loss
