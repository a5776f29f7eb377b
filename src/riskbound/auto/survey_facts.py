"""What sets a survey's rows apart, beside their bounds: rows learned from, and honest errors."""

from typing import Any, NamedTuple

import numpy as np

from riskbound.methods.complexity import Complexity
from riskbound.methods.compression import Compression
from riskbound.methods.pac_bayes import PACBayes
from riskbound.methods.privacy import Privacy, has_own_rules
from riskbound.methods.stability import Stability
from riskbound.methods.stability.neighbours import NEIGHBOURS
from riskbound.methods.stability.own_constant import NOTIONS
from riskbound.selection.candidates import make_candidate, split_pipeline

_HELD_OUT = "held out"


class Facts(NamedTuple):
    """``measured_on`` is None where the claim's estimate comes from rows that shaped the model."""

    n_learned: int | None
    measured_on: str | None = None
    compressed_nothing: bool = False
    is_flattered: bool = False  # the rows that measured the model also chose it


def facts_of(search: Any, n_rows: int) -> Facts:
    """Read a fitted search. Of a method that is not known here, nothing is called measured."""
    if hasattr(search, "train_indices_"):
        return Facts(len(search.train_indices_), _HELD_OUT)
    if hasattr(search, "splits_"):  # each prediction comes from one split's winner
        sizes = [len(np.unique(train)) for train, _ in search.splits_]
        return Facts(round(np.mean(sizes)), _HELD_OUT)
    if not isinstance(search.method, Complexity | Compression | Stability | PACBayes | Privacy):
        return Facts(None)
    facts, n_candidates = _bounded(search, n_rows), len(search.cv_results_["params"])
    has_chosen = n_candidates > 1 or facts.compressed_nothing  # a candidate, or a round
    if facts.measured_on and has_chosen:
        return facts._replace(is_flattered=True)
    return facts


def _bounded(search: Any, n_rows: int) -> Facts:
    method, aside = search.method, search.set_aside_indices_
    _, (_, final) = split_pipeline(make_candidate(search.estimator, search.best_params_, 0))
    n_certifying = n_rows - len(aside)
    if isinstance(method, Privacy) and not has_own_rules(final):
        return Facts(len(aside), _HELD_OUT)
    if isinstance(method, Compression):
        # It picks the rows that it gets wrong, so the others are no test unless it picked none.
        is_empty = search.n_picked_ == 0
        return Facts(len(search.fitted_indices_), _HELD_OUT if is_empty else None, is_empty)
    if isinstance(method, Stability):
        has_own = method.constant is not None
        removes = NOTIONS[str(method.notion)].removes if has_own else type(final) in NEIGHBOURS
        return Facts(n_certifying, "leave-one-out" if removes else None)
    if hasattr(search, "out_of_bag_"):
        _, (_, model) = split_pipeline(search.best_estimator_)
        is_plain = np.ptp(model.weights) == 0  # other weights were fitted to those errors
        n_drawn = int(np.count_nonzero(~search.out_of_bag_.all(axis=0)))
        return Facts(n_drawn, "out of bag") if is_plain else Facts(n_certifying)
    has_prior = isinstance(method, PACBayes) and method.needs_set_aside(final)
    return Facts(n_rows if has_prior else n_certifying)
