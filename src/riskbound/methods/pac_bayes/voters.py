"""From a finite set of voters' losses to the inputs of a bound, and to the best weights."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, special

from riskbound._base.inputs import Floats
from riskbound.bounds.budget import Budget
from riskbound.bounds.registry import find_theorem
from riskbound.methods.loop import Sample
from riskbound.methods.pac_bayes.theorems import INPUTS, needs_pairs
from riskbound.models.majority_vote import plurality

_BLOCK = 16_384


@dataclass(frozen=True)
class VoterLosses:
    """What one theorem needs to know of the voters.

    Attributes
    ----------
    means : array of shape (n_voters,)
        Each voter's mean loss.
    rates : dict
        For each input that is a weighted mean, a value per voter or per pair of voters.
    constants : dict
        The inputs that the weights do not change.
    n_samples : int
        The fewest rows that score a voter; or a pair, if the theorem knows only pairs.
    """

    theorem: str
    means: Floats
    rates: dict[str, Floats]
    constants: dict[str, float]
    n_samples: int

    @classmethod
    def gather(
        cls, theorem: str, losses: NDArray[Any], counted: NDArray[np.bool_], gamma: float
    ) -> "VoterLosses":
        """Summarise the losses, a row per voter, where ``counted`` marks unseen rows."""
        names, losses, n_rows = INPUTS[theorem], losses * counted, counted.sum(axis=1)
        means = losses.sum(axis=1) / np.maximum(n_rows, 1)
        rates, constants, n_samples = {"mean": means}, {"gamma": gamma}, int(n_rows.min())
        if "variance" in names:
            squares = (((losses - means[:, None]) * counted) ** 2).sum(axis=1)
            rates["variance"] = squares / np.maximum(n_rows - 1, 1)
        if needs_pairs(theorem):
            shared, both = _count_pairs(counted, counted), _count_pairs(losses, losses)
            first = _count_pairs(losses, counted)
            rates["tandem"] = both / np.maximum(shared, 1)
            rates["lone"] = (first + first.T - 2 * both) / np.maximum(shared, 1)
            constants["n_shared"] = int(shared.min())
            n_samples = n_samples if "mean" in names else int(shared.min())
        rates = {name: rates[name] for name in names if name in rates}
        constants = {name: constants[name] for name in names if name in constants}
        return cls(theorem, means, rates, constants, n_samples)

    def inputs(self, weights: Floats) -> dict[str, Any]:
        """Return the theorem's inputs at these weights."""
        inputs = {
            name: min(1.0, float(weights @ (rate if rate.ndim == 1 else rate @ weights)))
            for name, rate in self.rates.items()
        }
        if "divergence" in INPUTS[self.theorem]:
            inputs["divergence"] = divergence_from_uniform(weights)
        return inputs | self.constants


def _count_pairs(left: NDArray[np.bool_], right: NDArray[np.bool_]) -> Floats:
    """Count the columns that both mark, for every pair of rows. Blocks keep float32 exact."""
    counts = np.zeros((len(left), len(right)))
    for start in range(0, left.shape[1], _BLOCK):
        ours, theirs = (
            each[:, start : start + _BLOCK].astype(np.float32) for each in (left, right)
        )
        counts += ours @ theirs.T
    return counts


def divergence_from_uniform(weights: Floats) -> float:
    """Return KL(weights, equal weights), in nats."""
    return max(0.0, float(special.rel_entr(weights, 1 / len(weights)).sum()))


def boltzmann_weights(means: Floats, gamma: float) -> Floats:
    """Return weights proportional to ``exp(-gamma * mean loss)``."""
    return np.asarray(special.softmax(-gamma * (means - means.min())))


def score_voters(
    members: Sequence[Any], sample: Sample
) -> tuple[NDArray[Any], list[pd.Categorical]]:
    """Return a row of losses per voter; and for 0/1 losses, which votes need, the predictions.

    Those take two bytes for each voter and row, whatever the labels are.
    """
    is_zero_one, ballots = sample.loss.is_zero_one, []
    losses = np.empty((len(members), len(sample.y)), dtype=bool if is_zero_one else float)
    for row, member in zip(losses, members, strict=True):
        predicted = np.ravel(member.predict(deepcopy(sample.X)))  # it may overwrite them
        row[:] = sample.loss(sample.y, predicted)
        if is_zero_one:
            ballots.append(pd.Categorical(predicted))
    return losses, ballots


def vote_error(
    ballots: list[pd.Categorical], weights: Floats, counted: NDArray[np.bool_], sample: Sample
) -> float:
    """Return the vote's error when only the voters that did not see a row vote on it."""
    say = (weight * unseen for weight, unseen in zip(weights, counted, strict=True))
    errors = sample.loss(sample.y, plurality(ballots, say))[counted[weights > 0].any(axis=0)]
    return float(errors.mean()) if errors.size else 1.0


def optimise_weights(evidence: VoterLosses, budget: Budget) -> Floats:
    """Search for the weights with the least bound; never worse than equal weights.

    The theorems hold for all weights at once, so the search costs nothing and need not be exact.
    A bound that knows only the mean loss is least at a Boltzmann posterior. The others may have
    a second minimum near equal weights, so they descend from both.
    """
    means, upper = evidence.means, find_theorem(evidence.theorem).upper
    if not evidence.n_samples:
        return boltzmann_weights(means, 0.0)

    def bound(inputs: dict[str, Any]) -> float:
        return upper(**inputs, n_samples=evidence.n_samples, delta=budget)

    def value(logits: Floats) -> float:
        return bound(evidence.inputs(special.softmax(logits)))

    gammas = [0.0, *np.geomspace(1, 10 * evidence.n_samples, 24)]
    starts = [min((-gamma * means for gamma in gammas), key=value)]
    if needs_pairs(evidence.theorem) and starts[0].any():
        starts.append(np.zeros_like(means))
    ends = [_descend(evidence, bound, start) for start in starts]
    return np.asarray(special.softmax(min(starts + ends, key=value)))


def _descend(
    evidence: VoterLosses, bound: Callable[[dict[str, Any]], float], start: Floats
) -> Floats:
    def objective(logits: Floats) -> tuple[float, Floats]:
        weights = special.softmax(logits)
        inputs = evidence.inputs(weights)
        slopes = {"divergence": special.log_softmax(logits)} | {
            name: rate if rate.ndim == 1 else 2 * rate @ weights
            for name, rate in evidence.rates.items()
        }
        value, gradient = bound(inputs), np.zeros_like(weights)
        if value == 1:
            return 0.0, gradient
        for name, slope in slopes.items():  # the bound depends on a few numbers: nudge each
            step = -1e-7 if inputs[name] > 1e-7 else 1e-7
            gradient += (bound(inputs | {name: inputs[name] + step}) - value) / step * slope
        return math.log(value), weights * (gradient - weights @ gradient) / value

    options = {"maxfun": 40, "ftol": 1e-5, "gtol": 0.0}
    return np.asarray(
        optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    )
