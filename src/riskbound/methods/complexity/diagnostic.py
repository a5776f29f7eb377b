"""How well any classifier fits random labels. This guarantees nothing."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from riskbound._base.inputs import check_seed
from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_whole
from riskbound.fitting.rows import count_rows
from riskbound.selection.candidates import make_candidate


@dataclass(frozen=True, kw_only=True)
class ComplexityDiagnostic:
    """A classifier's fit to coin flips, as ``1 - 2 * training error``.

    ``fit`` is near 0 if it learns nothing from noise, and 1 if it memorises. It estimates the
    Rademacher complexity from below, which is the wrong side for a bound: the classifier may miss
    the best fit that its class allows.
    """

    fit: float
    standard_error: float
    n_draws: int
    n_rows: int

    def __str__(self) -> str:
        return (
            f"On {self.n_draws} sets of random labels for {self.n_rows:,} rows, the training error "
            f"was {(1 - self.fit) / 2:.1%}, where chance is 50%. That suggests a Rademacher "
            f"complexity of at least {self.fit:.2f} (standard error {self.standard_error:.2f}).\n"
            "This is a diagnostic and guarantees nothing."
        )


def diagnose_complexity(
    estimator: Any, X: Any, *, n_draws: int = 20, random_state: int = 0
) -> ComplexityDiagnostic:
    """Fit a classifier or pipeline to fair coin flips, ``n_draws`` times.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> diagnose_complexity(KNeighborsClassifier(1), np.arange(50)[:, None], n_draws=2).fit
    1.0
    """
    n_draws, seed = check_whole("n_draws", n_draws, 2), check_seed(random_state)
    if not is_classifier(estimator):
        raise Refusal(f"Random labels need a classifier, not {type(estimator).__name__}.")
    generator, n_rows, fits = np.random.default_rng([seed, 546]), count_rows(X), []
    for _ in range(n_draws):
        labels = generator.integers(2, size=n_rows)
        if labels.min() == labels.max():  # most classifiers refuse one class; a constant fits it
            fits.append(1.0)
            continue
        model = make_candidate(estimator, {}, seed).fit(X, labels)
        fits.append(1 - 2 * float(np.mean(model.predict(X) != labels)))
    return ComplexityDiagnostic(
        fit=float(np.mean(fits)),
        standard_error=float(np.std(fits, ddof=1)) / math.sqrt(n_draws),
        n_draws=n_draws,
        n_rows=n_rows,
    )
