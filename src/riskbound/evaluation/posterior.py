"""Certify a stochastic network that was trained elsewhere, from numbers that any framework has."""

import math

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.bounds.checks import check_count
from riskbound.bounds.gaffke import tally
from riskbound.certificate import Certificate, make_certificate, make_claim
from riskbound.certificate.trail import recorded
from riskbound.metrics.given import LOSS
from riskbound.metrics.ranges import check_range, to_unit_range
from riskbound.metrics.superseded import supersedes
from riskbound.sampling import Independent

_ASSUMPTIONS = (
    Independent.assumption,
    "the prior, the architecture, the preprocessing and the loss owe nothing to the scored rows",
    "the stated divergence is at least KL(posterior, prior), summed over all weights",
    "the hypotheses were drawn independently after the posterior was frozen, and each was scored "
    "on all n rows, one row at a time",
)


@recorded("losses")
def certify_posterior(
    losses: ArrayLike,
    *,
    divergence: float,
    n_samples: int,
    n_draws: int,
    loss_range: tuple[float, float] | None = None,
    n_priors: int = 1,
    confidence_level: float = 0.95,
    two_sided: bool = False,
    bound: str = "gaffke",
) -> Certificate:
    """Certify the Gibbs predictor of a posterior, from the losses of hypotheses drawn from it.

    The posterior may have been trained on the scored rows; the prior may not. The claim is about
    the predictor that draws fresh weights for every row, not about the mean weights or any one
    draw. It is the PAC-Bayes-kl bound, with a term for having drawn only so many hypotheses.

    Parameters
    ----------
    losses : array of shape (n_draws, n_samples) or (n_draws,)
        Each drawn hypothesis's loss on each row, or its mean loss over all the rows.
    divergence : float
        KL(posterior, prior) in nats, not divided by the number of rows or weights.
        :func:`riskbound.bounds.gaussian_divergence` computes it for Gaussian weights.
    n_samples : int
        The rows scored, none of which the prior has seen.
    n_draws : int
        The hypotheses drawn. Stating it keeps one hypothesis's losses on many rows from passing
        for many hypotheses.
    loss_range : (float, float), optional
        Limits on one row's loss that hold for every row and hypothesis. Required unless
        ``losses`` has a 0 or 1 for each row.
    n_priors : int, default 1
        How many priors, all listed beforehand, this one was chosen from by looking at the rows.
    confidence_level : float, default 0.95
    two_sided : bool, default False
    bound : {"gaffke", "kl"}, default "gaffke"
        What bounds the posterior's mean loss from the draws. "kl" is looser, and has a textbook
        proof; see :func:`riskbound.bounds.gaffke_upper`.

    Returns
    -------
    Certificate
        With one claim, ``certificate["loss"]``.

    Examples
    --------
    >>> error_rates = np.full(10_000, 0.05)
    >>> certificate = certify_posterior(
    ...     error_rates, divergence=50, n_samples=10_000, n_draws=10_000, loss_range=(0, 1)
    ... )
    >>> round(certificate["loss"].upper, 4)
    0.0775
    """
    if bound not in ("gaffke", "kl"):
        raise Refusal(f"bound must be 'gaffke' or 'kl', not {bound!r}.")
    n_rows = int(check_count("n_samples", n_samples, 1))
    n_draws = int(check_count("n_draws", n_draws, 1))
    n_choices = float(check_count("n_priors", n_priors, 1))
    budget = Budget.from_confidence(confidence_level).split(n_choices)
    if not 0 <= (divergence := float(divergence)) < math.inf:
        raise Refusal(
            f"divergence must be finite and at least 0, not {divergence}. It is infinite if the "
            "posterior fixes a weight that the prior does not: give every trained weight noise."
        )
    values = np.asarray(losses, dtype=float)
    if values.shape not in ((n_draws,), (n_draws, n_rows)):
        raise Refusal(
            f"losses has shape {values.shape}. Give a row of {n_rows:,} losses (n_samples) for "
            f"each of the {n_draws:,} drawn hypotheses (n_draws), or a vector with each "
            "one's mean loss."
        )
    if loss_range is None and not (values.ndim == 2 and np.isin(values, (0, 1)).all()):
        raise Refusal(
            "loss_range is required: the bound needs limits that hold for one row's loss under any "
            "hypothesis. For error rates pass loss_range=(0, 1). Cap an unbounded loss, such as "
            "cross-entropy, on each row before taking means."
        )
    limits = (0.0, 1.0) if loss_range is None else check_range(loss_range, "loss_range")
    means = to_unit_range(values.ravel(), limits, "losses").reshape(n_draws, -1).mean(axis=1)
    theorem, drawn = "pac-bayes-sampled", {"mean": means.mean()}
    if bound == "gaffke" and supersedes("pac-bayes-gaffke", theorem):
        theorem, drawn = "pac-bayes-gaffke", tally(means)
    claim = make_claim(
        LOSS.name,
        theorem,
        drawn | {"n_draws": n_draws, "divergence": divergence},
        n=n_rows,
        budget=budget,
        scale=limits,
        side="both" if two_sided else "upper",
        estimate=limits[0] + (limits[1] - limits[0]) * means.mean(),
    )
    notes = [f"The posterior's mean loss was estimated from {n_draws:,} drawn hypotheses."]
    if n_choices > 1:
        notes.append(f"The budget was split over {n_choices:,.0f} priors.")
    return make_certificate(
        [claim],
        n_rows=n_rows,
        seed=None,
        data=[values.ravel()],
        confidence_level=confidence_level,
        method="pac-bayes",
        subject="the Gibbs predictor that draws fresh weights from the posterior for each row",
        assumptions=_ASSUMPTIONS,
        notes=notes,
    )
