"""What the search hands to a method, and what it gets back."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate import Claim
from riskbound.evaluation.losses import CAPPED_POWERS, Cap, MeanLoss, mean_loss
from riskbound.fitting import Data, Fitter
from riskbound.fitting.rows import Rows
from riskbound.models.random_pick import class_probabilities


@dataclass(frozen=True, kw_only=True)
class Problem:
    """One call of ``CertifiedSearch.fit``, checked.

    ``candidates`` are unfitted and seeded, one for each dict of ``params``. ``groups`` numbers
    the independent units from 0, or is None when each row is one.
    """

    candidates: list[Any]
    params: list[dict[str, Any]]
    data: Data
    is_classification: bool
    groups: Rows | None
    by: Any
    cv: Any
    scoring: Any
    refit: Any
    return_train_score: bool
    raise_errors: bool
    metrics: list[Any]
    pos_label: Any
    labels: Sequence[Any] | None
    cap: Cap
    confidence_level: float
    two_sided: bool
    seed: int
    fitter: Fitter

    @property
    def n_rows(self) -> int:
        return len(self.data.y)

    @property
    def budget(self) -> Budget:
        return Budget.from_confidence(self.confidence_level)

    @property
    def needs_cap(self) -> bool:
        """Whether a cap must be learned, from rows that will not certify."""
        return self.cap is None and any(m in tuple(CAPPED_POWERS) for m in self.metrics)

    def cap_from(self, rows: Rows) -> Cap:
        """Return the caller's cap, or one learned from ``rows``."""
        return cap_spanning(self.data.y[rows]) if self.needs_cap else self.cap

    def labels_from(self, rows: Rows) -> list[Any] | None:
        """Return the caller's classes, or those of ``rows``; None for regression."""
        if not self.is_classification:
            return None
        return list(np.unique(self.data.y[rows]).tolist() if self.labels is None else self.labels)

    def loss_from(self, rows: Rows, method: "Method") -> MeanLoss:
        """Return the one bounded mean loss to certify, with any cap learned from ``rows``."""
        labels = self.labels_from(np.arange(self.n_rows))
        loss = mean_loss(self.metrics[0], cap=self.cap_from(rows), labels=labels)
        if loss is None or len(self.metrics) > 1:
            raise Refusal(
                f"{type(method).__name__} certifies one bounded mean loss (error, accuracy, brier, "
                f"capped_mae, capped_mse or a Loss), not {self.metrics}. HoldOut takes any metric."
            )
        return loss


def cap_spanning(targets: NDArray[np.float64]) -> dict[str, float]:
    """Return each capped metric's cap at an error as wide as the middle 98% of the targets."""
    span = float(np.ptp(np.quantile(targets, [0.01, 0.99])) or np.ptp(targets)) or 1.0
    if not 1e-150 < span < 1e150:
        raise Refusal(
            f"The targets span {span:.2g}, and floating point cannot hold the square of an error "
            "of that size. Express them in other units."
        )
    return {name: _two_digits(span**power) for name, power in CAPPED_POWERS.items()}


def _two_digits(value: float) -> float:
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.ceil(value / unit - 1e-9) * unit:.2g}")


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """A fitted predictor, and claims about that very object.

    ``subject`` is a noun phrase. ``assumptions`` are those beyond independence and a search fixed
    beforehand. ``results`` has a column per key of ``cv_results_``, among them ``failure`` (None or
    a message) and ``rank_test_score``. ``best_index`` is None when no single candidate won.
    """

    model: Any
    claims: Sequence[Claim]
    subject: str
    results: dict[str, Any]
    best_index: int | None
    assumptions: Sequence[str] = ()
    notes: Sequence[str] = ()
    attributes: dict[str, Any] = field(default_factory=dict)  # more to set on the search


class Method(BaseEstimator):
    """A way to choose a model and certify it. Subclasses have an inert ``__init__``."""

    name: ClassVar[str]
    takes_groups: ClassVar[bool] = False
    takes_by: ClassVar[bool] = False
    takes_fit_params: ClassVar[bool] = False
    # A private method must not publish a hash of the data.
    hashes_data: ClassVar[bool] = True

    def run(self, problem: Problem) -> Outcome:
        """Fit, select and bound; or raise ValueError naming the cause and a method that works."""
        raise NotImplementedError


def describe_model(estimator: Any) -> str:
    """Name an estimator on one line, leaving out a pipeline's transformers."""
    final = estimator
    while hasattr(final, "steps"):
        final = final.steps[-1][1]
    text = " ".join(repr(final).split())
    text = text if len(text) <= 160 else f"{type(final).__name__}(...)"
    return text if final is estimator else f"a pipeline ending in {text}"


def model_output(model: Any, X: Any, loss: MeanLoss, labels: Sequence[Any] | None) -> Any:
    """Return what ``loss`` is computed from: predictions, or a probability for each label."""
    X = deepcopy(X)  # a step with copy=False would overwrite the rows for the next model
    return class_probabilities(model, X, labels or ()) if loss.needs_score else model.predict(X)
