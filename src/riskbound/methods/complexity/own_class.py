"""A class whose size the caller vouches for: an assumption, unless the rows refute it."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import special
from sklearn.base import clone, is_classifier
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.utils import check_array

from riskbound._base.assumption import Assumption
from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.refusal import Refusal
from riskbound.bounds.vc import log_sauer
from riskbound.certificate import Caution
from riskbound.certificate.assumptions import OWN_CLASS
from riskbound.fitting.data import is_pairwise
from riskbound.fitting.rows import take_rows
from riskbound.methods.complexity.classes import KNOWN, HalfSpaces, Trees
from riskbound.methods.complexity.measures import RuleClass
from riskbound.methods.loop import Refuted, Sample
from riskbound.methods.method import describe_model
from riskbound.selection.candidates import parts_of, split_pipeline

_NATS_TO_REFUTE = math.log(1e9)  # so a true claim is refused about once in a billion probes
_PROBED_ROWS = (60, 300, 1_500)
_MOST_COLUMNS_TO_RANK = 2_000


@dataclass(frozen=True)
class Vouched:
    """The caller's word on one estimator's class. ``dimension`` is None for a growth function."""

    log_growth: Callable[[int], float]
    dimension: int | None

    @classmethod
    def of(cls, estimator: Any, vc_dimension: Any, log_growth: Any) -> "Vouched":
        """Ask about an unfitted clone, so that no answer can depend on the rows."""
        if log_growth is None:
            given = vc_dimension(clone(estimator)) if callable(vc_dimension) else vc_dimension
            if isinstance(given, bool) or not isinstance(given, Integral) or int(given) < 1:
                raise Refusal(f"A VC dimension is a whole number of at least 1, not {given!r}.")
            return cls(lambda n_points: log_sauer(n_points, int(given)), int(given))
        unfitted = clone(estimator)

        def checked(n_points: int) -> float:
            given = log_growth(clone(unfitted), n_points) if callable(log_growth) else log_growth
            is_number = isinstance(given, Real) and not isinstance(given, bool)
            if not (is_number and given >= 0):
                raise Refusal(
                    f"log_growth must be from 0 up, not {given!r} at {n_points:,} points."
                )
            return float(min(given, log_sauer(n_points, n_points)))

        return cls(checked, None)


def own_class_obstacle(estimator: Any, n_classes: int, is_zero_one: bool) -> str | None:
    """Say why no VC dimension could cover this estimator, and the fix; or None."""
    kind = KNOWN.get(type(estimator))
    if not is_classifier(estimator):
        return (
            "the theorem is for classifiers. For regression use StagewiseRegressor or FiniteClass"
        )
    if n_classes > 2:
        return f"the theorem is for two classes, and there are {n_classes}"
    if not is_zero_one:
        return "the theorem counts errors. Certify error or accuracy"
    if hasattr(estimator, "predict_distribution"):
        return "it may predict at random, and so is no one rule of a class. Use PACBayes"
    if is_pairwise(estimator):
        return "its precomputed matrix has a column for every row. Give it the features"
    if any(split_pipeline(part)[0] for part in parts_of(estimator)):
        return (
            "it holds transformers that would learn from the certifying rows. Put them in a "
            "pipeline before it, where they learn from set-aside rows and need no dimension"
        )
    if (
        type(estimator) in (KNeighborsClassifier, RadiusNeighborsClassifier)
        or (kind is HalfSpaces and getattr(estimator, "kernel", None) == "rbf")
        or (kind is Trees and estimator.max_depth is None and estimator.max_leaf_nodes is None)
    ):
        return "its rules can fit any labels, so their VC dimension is infinite. Try Compression"
    return None


class OwnClass(RuleClass):
    """Any classifier of two classes, measured only by the growth function that is vouched for."""

    def __init__(self, estimator: Any, sample: Sample, vouched: Vouched) -> None:
        self.vouched, self.asked = vouched, dict[int, float]()
        self._unfitted = clone(estimator)
        super().__init__(estimator, sample)
        self._check_is_one_rule()
        if evidence := self._shattered_rows() or self._fitted_noise():
            what = "growth function" if vouched.dimension is None else "VC dimension"
            value = "" if vouched.dimension is None else f" {vouched.dimension:,}"
            raise Refuted(
                f"The {what}{value} is too small for {describe_model(self._unfitted)}: {evidence}. "
                "It must hold for every rule that a fit could return, on any rows. Check the "
                "proof, or use HoldOut."
            )

    def describe(self) -> str:
        return "every rule that this estimator could return"

    def log_growth(self, n_points: int) -> float:
        return self.asked.setdefault(n_points, self.vouched.log_growth(n_points))

    @property
    def assumption(self) -> Assumption:
        """What was taken on trust, with each figure that a bound has used."""
        if self.vouched.dimension is not None:
            return OWN_CLASS(limit=f"have a VC dimension of at most {self.vouched.dimension:,}")
        ways = (f"any {n:,} points in at most exp({log!r}) ways" for n, log in self.asked.items())
        return OWN_CLASS(limit=f"label {', and '.join(ways)}")

    @property
    def caution(self) -> Caution:
        """The same, for the reader of the headline."""
        word = "for the class's growth function"
        if self.vouched.dimension is not None:
            word = f"that the VC dimension is at most {self.vouched.dimension:,}"
        return Caution(
            f"This rests on the caller's word {word}.", "If it is larger, the guarantee is void."
        )

    def as_numbers(self) -> dict[str, float]:
        """Return settings that give the same claim with no function, which a run cannot store."""
        if self.vouched.dimension is not None:
            return {"vc_dimension": self.vouched.dimension}
        return {"log_growth": max(self.asked.values())} if len(self.asked) == 1 else {}

    def _check_is_one_rule(self) -> None:
        """Predict some rows again, in reverse. One row may be a tie that rounding broke."""
        rows = np.sort(self.generator().permutation(self.n)[: _PROBED_ROWS[1]])
        first, second = (
            self.model.predict(take_rows(self.sample.X, r)) for r in (rows, rows[::-1])
        )
        if np.count_nonzero(first != second[::-1]) > 1:
            raise Refuted(
                f"{describe_model(self._unfitted)} gave the same rows other predictions the second "
                "time. A model that predicts at random is no one rule of a class. Use HoldOut."
            )

    def _shattered_rows(self) -> str | None:
        """Half-spaces shatter any rows that are linearly independent, whatever the penalty."""
        model, kernel = self.model, getattr(self.model, "kernel", "linear")
        if KNOWN.get(type(model)) is not HalfSpaces or kernel != "linear":
            return None
        some = take_rows(self.sample.X, np.arange(min(self.n, _PROBED_ROWS[-1])))
        rows = check_array(some, accept_sparse="csr")[:, :_MOST_COLUMNS_TO_RANK]
        rows = rows.toarray() if hasattr(rows, "toarray") else rows
        if getattr(model, "fit_intercept", True):
            rows = np.column_stack([rows, np.ones(len(rows), dtype=rows.dtype)])
        rank = int(np.linalg.matrix_rank(rows))
        if self.vouched.dimension is None:
            is_refuted = rank and self.vouched.log_growth(rank) < rank * math.log(2) * (1 - 1e-9)
        else:
            is_refuted = rank > self.vouched.dimension
        if is_refuted:
            return f"linear classifiers can label {rank:,} of these rows in every way"
        return None

    def _fitted_noise(self) -> str | None:
        """Fit coin flips. By a union over its labelings, a small class rarely fits them well."""
        generator, classes = self.generator(), np.unique(self.sample.y)
        for n in sorted({min(size, self.n) for size in _PROBED_ROWS}):
            level = -_NATS_TO_REFUTE - self.vouched.log_growth(n)
            if len(classes) < 2 or level <= -n * math.log(2):  # not even a perfect fit would tell
                continue
            X = take_rows(self.sample.X, np.sort(generator.permutation(self.n)[:n]))
            flips = classes[generator.integers(2, size=n)]
            try:
                with ignoring_warnings():
                    model = clone(self._unfitted).fit(deepcopy(X), flips)
                    n_errors = int(np.count_nonzero(model.predict(X) != flips))
            except Exception:  # failing on few rows or on noise refutes nothing
                continue
            if _log_chance(n_errors, n) < level:
                return (
                    f"fitted to coin flips on {n:,} of these rows, it got {n - n_errors:,} right, "
                    "which so small a class does less than once in a billion tries"
                )
        return None


def _log_chance(n_errors: int, n: int) -> float:
    """Return the log of the chance that one rule misses at most so many of n fair coin flips."""
    k = np.arange(n_errors + 1)
    ways = -math.log(n + 1) - special.betaln(k + 1, n - k + 1)
    return float(special.logsumexp(ways)) - n * math.log(2)
