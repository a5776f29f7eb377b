"""The method: choose a subset, rebuild the model from it, and bound that model."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from riskbound._base.refusal import HOLD_OUT, Either, Refusal
from riskbound._base.words import counted
from riskbound.bounds.budget import Budget
from riskbound.bounds.compression import INEQUALITIES
from riskbound.certificate import Caution, Claim
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.fitting.data import is_pairwise
from riskbound.fitting.rows import take_rows
from riskbound.methods.compression.picking import (
    CAMPI_GARATTI,
    Compressed,
    best_round,
    compression_claim,
    pick_to_learn,
)
from riskbound.methods.compression.rebuilding import (
    check_can_fit,
    content_order,
    is_fallback,
    rebuild,
)
from riskbound.methods.compression.subsets import (
    RULES,
    SubsetRule,
    check_rule_suits,
    choose_subset,
)
from riskbound.methods.loop import Bounded, BoundingMethod, Sample
from riskbound.methods.measuring import MeasuredOutcome, MeasuringMethod
from riskbound.methods.method import Outcome, describe_model
from riskbound.metrics import default_metric
from riskbound.metrics.given import Loss
from riskbound.selection.problem import Problem

PICK_TO_LEARN = "pick-to-learn"
N_PICKED = "n_picked"  # the key among a certificate's measured figures


@dataclass(eq=False, repr=False)
class Compression(BoundingMethod, MeasuringMethod):
    """Certify a model by how few rows suffice to rebuild it.

    The model returned is a fresh clone fitted on the chosen rows, so nothing that it learns, such
    as ``gamma="scale"`` or class weights, depends on the others.

    Parameters
    ----------
    subset : {"pick-to-learn", "support-vectors", "condensed"} or callable
        How rows are chosen. Pick-to-Learn takes any estimator: it adds the rows that the model
        gets most wrong, and refits, until none is left. "support-vectors" needs an SVM, and
        "condensed" a 1-NN classifier. A callable ``subset(estimator, X, y)`` gets an unfitted
        clone and the certifying rows, after any transformers, and returns positions or a mask.
    bound : {"auto", "campi-garatti", "binomial", "kl", "bernstein", "chernoff", "hoeffding"}
        Campi and Garatti's bound is much the tightest, but needs Pick-to-Learn and a 0-1 loss, and
        has no lower side. The others pay for every possible subset. "auto" is the first of the
        list that suits the subset rule and the loss.
    tolerance : float, optional
        For regression, certify ``"miss_rate"``, the share of rows whose absolute error exceeds
        this, in place of a mean error. Choose it without looking at the rows.
    pick : {"worst", "any"}
        Which wrong rows a round of Pick-to-Learn adds: those that are most wrong, or the next in a
        seeded order. The worst are often mislabelled, so "any" tends to do better on noisy labels.
    batch_size : int, optional
        Rows added in a round of Pick-to-Learn; by default one, plus a tenth of those picked.
    max_rounds : int, default 100
        The most rounds of Pick-to-Learn.
    best_round : bool or "auto"
        Return the round with the least bound, and pay for that choice; otherwise the last. "auto"
        chooses after a head start, and with the bounds that have paid for every subset anyway.
    head_start : bool or "auto"
        Let the set-aside rows join every fit of Pick-to-Learn, which helps on noisy labels.
        "auto" does so if rows are set aside anyway; True sets them aside for the purpose.
    prior : sequence of float, optional
        A positive weight per candidate, fixed before the data, by which they share the budget.
    set_aside : float or int, default 0.3
        The share (or number) of rows that fit transformers and caps, and do not count in n.

    Notes
    -----
    The search gains ``compression_indices_``, the positions of the compression set, and
    ``fitted_indices_``, those of the rows that the final estimator was fitted on, in the order of
    the fit. ``n_picked_`` counts those of them that were not set aside; the certificate has it as
    ``provenance["measured"]["n_picked"]``. At 0 nothing was compressed: the model is a hold-out
    model, and the certificate says so. With Pick-to-Learn, ``n_rounds_`` is the round that was
    returned; ``max_rounds=n_rounds_`` with ``best_round=False`` repeats that model.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.svm import SVC
    >>> from riskbound import CertifiedSearch
    >>> X, digit = load_digits(return_X_y=True)
    >>> search = CertifiedSearch(SVC(C=100), method=Compression()).fit(X, digit == 0)
    >>> search.certificate_["error"].upper < 0.03
    True
    """

    name = "compression"
    may_reseed = False
    repeats_from_model = True

    subset: str | SubsetRule = PICK_TO_LEARN
    _: KW_ONLY
    bound: str = "auto"
    tolerance: float | None = None
    pick: Literal["worst", "any"] = "worst"
    batch_size: int | None = None
    max_rounds: int = 100
    best_round: bool | Literal["auto"] = "auto"
    head_start: bool | Literal["auto"] = "auto"
    prior: Sequence[float] | None = None
    set_aside: float = 0.3

    def run(self, problem: Problem) -> Outcome:
        self._check_settings()
        if self.tolerance is not None:
            problem = _with_tolerance(problem, self.tolerance)
        self._check_bound(problem)
        outcome = super().run(problem)
        # The winner counts positions among the certifying rows; users count among all rows.
        found = dict(outcome.attributes)
        aside = found["set_aside_indices_"]
        rows = np.setdiff1d(np.arange(problem.n_rows), aside)
        found["compression_indices_"] = rows[found["compression_indices_"]]
        found["n_picked_"] = len(found["fitted_indices_"])
        start = aside if self._uses_head_start else aside[:0]
        found["fitted_indices_"] = np.concatenate([start, rows[found["fitted_indices_"]]])
        cautions = [] if found["n_picked_"] else [_compressed_nothing(len(aside), len(rows))]
        outcome = replace(outcome, attributes=found, cautions=cautions)
        return MeasuredOutcome(**vars(outcome), measured={N_PICKED: found["n_picked_"]})

    def check(self, estimator: Any, problem: Problem) -> None:
        if is_pairwise(estimator):
            raise Refusal(
                "Compression cannot take a precomputed kernel or distance matrix, whose columns "
                "stand for all rows. Give the features and name the kernel, or use HoldOut."
            )
        if hasattr(estimator, "predict_distribution"):
            raise Refusal(
                f"Compression needs a deterministic model, but {describe_model(estimator)} may "
                "predict at random. Use PACBayes or HoldOut."
            )
        loss = problem.loss(self.option)
        if loss.needs_score and not hasattr(estimator, "predict_proba"):
            raise Refusal(
                f"{loss.metric} needs probabilities, which {describe_model(estimator)} does not "
                "give. Certify its error, or use a classifier with predict_proba."
            )
        check_rule_suits(self.subset, estimator)

    def needs_set_aside(self, estimator: Any) -> bool:
        return self.head_start is True

    def fit_and_bound(self, estimator: Any, sample: Sample, budget: Budget) -> Bounded:
        order, bound = content_order(sample.X, sample.y, sample.seed), self._bound_for(sample.loss)
        given, sample = sample, replace(sample, X=take_rows(sample.X, order), y=sample.y[order])
        attributes: dict[str, Any] = {}
        if self.subset == PICK_TO_LEARN:
            best, claim = self._pick(estimator, sample, budget)
            attributes["n_rounds_"] = best.n_rounds
        else:
            if callable(self.subset):  # the caller's rule counts positions as the caller does
                picked = choose_subset(self.subset, estimator, given.X, given.y)[order]
            else:
                picked = choose_subset(RULES[self.subset], estimator, sample.X, sample.y)
            picked[0] |= not picked.any()  # a model needs one row to know any label
            model = rebuild(estimator, take_rows(sample.X, picked), sample.y[picked])
            best = Compressed(model, picked, sample.losses(model))
            claim = compression_claim(bound, best, sample, budget)

        in_set = best.selected if bound == CAMPI_GARATTI else best.picked
        attributes["compression_indices_"] = np.sort(order[in_set])
        attributes["fitted_indices_"] = order[best.picked]
        size, n_picked = int(in_set.sum()), int(best.picked.sum())
        parts = f": {n_picked:,} picked and {size - n_picked:,} still wrong"
        notes = [
            f"The compression set has {size:,} of the {in_set.size:,} rows"
            f"{parts if bound == CAMPI_GARATTI else ''}."
        ]
        if bound == CAMPI_GARATTI and not self._chooses_round(sample) and in_set.mean() > 0.25:
            notes.append("With so many rows picked, head_start=True is likely to be much tighter.")
        if is_fallback(best.model, estimator):
            check_can_fit(estimator, sample.X, sample.y)
            notes.append(
                f"The model is a constant: {type(estimator).__name__} cannot learn from the "
                "chosen rows, which are too few or of one class."
            )
        return Bounded(
            model=best.model,
            claim=replace(claim, note=_WHY_VACUOUS) if claim.is_vacuous else claim,
            train_error=float(best.losses.mean()),
            complexity=size,
            subject=f"{describe_model(best.model)}, {self._describe_rows(best, sample)}",
            notes=notes,
            attributes=attributes,
        )

    @property
    def _uses_head_start(self) -> bool:
        return self.subset == PICK_TO_LEARN and self.head_start is not False

    def _chooses_round(self, sample: Sample) -> bool:
        if self.best_round != "auto":
            return self.best_round
        has_start = self._uses_head_start and sample.y_aside is not None
        return has_start or self._bound_for(sample.loss) != CAMPI_GARATTI

    def _describe_rows(self, compressed: Compressed, sample: Sample) -> str:
        chosen = counted(int(compressed.picked.sum()), "chosen row")
        if not self._uses_head_start or sample.y_aside is None:
            return f"rebuilt from {chosen}"
        return f"fitted on the {len(sample.y_aside):,} set-aside rows and {chosen}"

    def _pick(self, estimator: Any, sample: Sample, budget: Budget) -> tuple[Compressed, Claim]:
        """Run Pick-to-Learn, and return the round to keep with its claim."""
        bound, start = self._bound_for(sample.loss), None
        if self._uses_head_start and sample.y_aside is not None:
            start = sample.X_aside, sample.y_aside
        rounds = pick_to_learn(
            estimator,
            sample.X,
            sample.y,
            sample.losses,
            batch_size=self.batch_size,
            max_rounds=self.max_rounds,
            start=start,
            worst_first=self.pick == "worst",
        )
        if self._chooses_round(sample):
            return best_round(bound, rounds, sample, budget)
        last = next(each for each in rounds if each.is_last)
        return last, compression_claim(bound, last, sample, budget)

    def _bound_for(self, loss: MeanLoss) -> str:
        if self.bound != "auto":
            return self.bound
        if not (loss.is_zero_one or self.tolerance is not None):
            return "kl"
        return CAMPI_GARATTI if self.subset == PICK_TO_LEARN else "binomial"

    def _check_settings(self) -> None:
        for name, choices in (
            ("bound", ["auto", CAMPI_GARATTI, *INEQUALITIES]),
            ("subset", [self.subset] if callable(self.subset) else [PICK_TO_LEARN, *RULES]),
            ("pick", ["worst", "any"]),
            ("head_start", ["auto", True, False]),
            ("best_round", ["auto", True, False]),
        ):
            value = getattr(self, name)
            if not any(type(value) is type(each) and value == each for each in choices):
                raise Refusal(f"{name} must be one of {choices}, not {value!r}.")
        batch_size = 1 if self.batch_size is None else self.batch_size
        for name, count in (("max_rounds", self.max_rounds), ("batch_size", batch_size)):
            if not isinstance(count, Integral) or count < 1:
                raise Refusal(f"{name} must be a whole number of at least 1, not {count!r}.")
        if self.head_start is True and self.subset != PICK_TO_LEARN:
            raise Refusal("head_start is for Pick-to-Learn. Leave it, or subset, at its default.")

    def _check_bound(self, problem: Problem) -> None:
        loss = problem.loss(self.option)
        bound = self._bound_for(loss)
        if bound in (CAMPI_GARATTI, "binomial") and not loss.is_zero_one and self.tolerance is None:
            raise Refusal(
                f"The {bound} bound counts errors, but {loss.metric} is not a 0-1 loss. Use "
                "bound='kl', or for regression give a tolerance."
            )
        if bound == CAMPI_GARATTI and self.subset != PICK_TO_LEARN:
            raise Refusal(
                "The campi-garatti bound needs a choice of rows that stays the same when other "
                "rows are dropped, which only Pick-to-Learn ensures. Use bound='binomial'."
            )
        if bound == CAMPI_GARATTI and problem.question.two_sided:
            raise Refusal(
                "The campi-garatti bound has no lower side for the error.",
                "Leave out {two_sided}, or use {binomial}{hold_out}.",
                binomial=Either("Compression(bound='binomial') or "),
                hold_out=HOLD_OUT,
            )


_WHY_VACUOUS = (
    "The compression set is too large a share of the rows. Pick-to-Learn with head_start=True "
    "keeps it smallest; on noisy labels hold-out does better."
)


def _compressed_nothing(n_aside: int, n: int) -> Caution:
    return Caution(
        "It compressed nothing, so this is a hold-out.",
        f"The model learned from the {n_aside:,} set-aside rows alone and was tested on the other "
        f"{n:,}, since picking any of those gave no better bound.",
    )


def _with_tolerance(problem: Problem, tolerance: float) -> Problem:
    """Put the miss rate in the place of the default regression metric."""
    if not isinstance(tolerance, Real) or not 0 <= tolerance < math.inf:
        raise Refusal(f"tolerance must be a finite number of at least 0, not {tolerance!r}.")
    if (
        problem.question.metrics != [default_metric(is_regression=True)]
        or problem.question.cap is not None
    ):
        raise Refusal(
            "tolerance makes a regressor's miss rate the certified metric, so it goes with no "
            "classifier, metrics or cap. Leave out either those or the tolerance."
        )
    misses = Loss(partial(_misses, tolerance), (0, 1), "miss_rate")
    return replace(problem, question=replace(problem.question, metrics=[misses]))


def _misses(tolerance: float, y_true: Any, y_pred: Any) -> Any:
    return ~(np.abs(np.ravel(y_pred) - y_true) <= tolerance)  # NaN misses too
