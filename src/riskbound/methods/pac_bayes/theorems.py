"""The theorems that ``PACBayes`` offers: what each needs, and which questions it can answer."""

from dataclasses import replace
from typing import Any

from sklearn.base import is_classifier

from riskbound._base.refusal import HOLD_OUT, Option, Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate import Claim
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.methods.loop import Sample
from riskbound.methods.method import NO_LOWER_SIDE
from riskbound.methods.pac_bayes.bagging import ENSEMBLES
from riskbound.models.gibbs_linear import GibbsLinearClassifier
from riskbound.models.gibbs_network import GibbsNetworkClassifier
from riskbound.selection.problem import Problem

# What each theorem needs, besides the number of rows. The prior over the voters is uniform.
INPUTS = {
    "pac-bayes-kl": ("mean", "divergence"),
    "pac-bayes-catoni": ("mean", "divergence"),
    "pac-bayes-mcallester": ("mean", "divergence"),
    "pac-bayes-bernstein": ("mean", "variance", "divergence"),
    "pac-bayes-boltzmann": ("mean", "gamma"),
    "pac-bayes-lever": ("mean", "gamma"),
    "vote-cantelli": ("mean", "tandem", "divergence", "n_shared"),
    "vote-first-order": ("mean", "divergence"),
    "vote-tandem": ("tandem", "divergence"),
    "vote-split-kl": ("tandem", "lone", "divergence"),
    "vote-c1": ("mean", "lone", "divergence", "n_shared"),
    "vote-c2": ("tandem", "lone", "divergence"),
    "vote-boltzmann": ("mean", "gamma"),
}

_PREFIXES = {"gibbs": "pac-bayes-", "vote": "vote-"}
# Each predictor's bounds, its default first.
_BOUNDS = {
    predictor: [name.removeprefix(prefix) for name in INPUTS if name.startswith(prefix)]
    for predictor, prefix in _PREFIXES.items()
}
# The same, for each kind of Gaussian posterior. A network's stays within a few nats of its prior.
GAUSSIAN_BOUNDS = {
    GibbsLinearClassifier: {"gibbs": ["kl", "catoni", "mcallester"], "vote": ["first-order"]},
    GibbsNetworkClassifier: {"gibbs": ["catoni", "kl", "mcallester"], "vote": ["first-order"]},
}


def is_vote(theorem: str) -> bool:
    """Whether the theorem is about a majority vote, not a Gibbs predictor."""
    return theorem.startswith(_PREFIXES["vote"])


def is_boltzmann(theorem: str) -> bool:
    """Whether the theorem holds only for the Boltzmann posterior."""
    return "gamma" in INPUTS[theorem]


def needs_common_rows(theorem: str) -> bool:
    """Whether all voters must be scored on the same rows, which rules out scoring out of bag."""
    return is_boltzmann(theorem) or "variance" in INPUTS[theorem]


def needs_pairs(theorem: str) -> bool:
    """Whether the theorem looks at every pair of voters."""
    return not {"tandem", "lone"}.isdisjoint(INPUTS[theorem])


def choose_theorem(estimator: Any, bound: str, predictor: str) -> str:
    """Name the theorem, from the settings and the unfitted estimator alone."""
    if predictor not in ("auto", *_PREFIXES):
        raise Refusal(f"predictor must be 'auto', 'vote' or 'gibbs', not {predictor!r}.")
    kind, offered = type(estimator), _BOUNDS
    usual = "vote" if kind in ENSEMBLES and is_classifier(estimator) else "gibbs"
    if kind in GAUSSIAN_BOUNDS:
        offered, usual = GAUSSIAN_BOUNDS[kind], estimator.predictor
    for each in (usual, *offered) if predictor == "auto" else (predictor,):
        if bound == "auto" or bound in offered[each]:
            return _PREFIXES[each] + (offered[each][0] if bound == "auto" else bound)
    raise Refusal(
        f"There is no bound {bound!r} for {kind.__name__} with predictor={predictor!r}. A vote "
        f"takes {offered['vote']}, and a Gibbs predictor {offered['gibbs']}."
    )


def check_question(theorem: str, loss: MeanLoss, problem: Problem) -> None:
    """Refuse a metric or a side that the theorem says nothing about."""
    if loss.needs_score:
        raise Refusal(
            f"PAC-Bayes certifies predictions, not probabilities, so not {loss.metric}.",
            "Use {hold_out}.",
            hold_out=HOLD_OUT,
        )
    if is_vote(theorem) and not (loss.is_zero_one and problem.space.is_classification):
        raise Refusal(
            f"A majority vote's bounds are about a classifier's error or accuracy, not "
            f"{loss.metric}.",
            "Use {hold_out}; or {gibbs}, which certifies a random pick among the voters.",
            hold_out=HOLD_OUT,
            gibbs=Option("method", "pac-bayes-gibbs", python="PACBayes(predictor='gibbs')"),
        )
    if is_vote(theorem) and problem.question.two_sided:
        raise Refusal(
            "A majority vote's bounds have no lower side, since the vote may be right however "
            "often its voters err.",
            NO_LOWER_SIDE,
        )


def state_claim(
    theorem: str, inputs: dict[str, Any], n: int, sample: Sample, budget: Budget
) -> Claim:
    """Apply the theorem, and say what would help if it rules nothing out."""
    claim = sample.loss.claim(theorem, inputs, n=n, budget=budget, two_sided=sample.two_sided)
    if not claim.is_vacuous:
        return claim
    note = "There are too few rows for this posterior. More rows or hold-out would help."
    if is_vote(theorem):
        note = (
            "A vote's bound is two to four times one on its voters' errors, and these voters err "
            "too often or have too few unseen rows. More rows, a lower max_samples or hold-out "
            "would help."
        )
    return replace(claim, note=note)
