"""Certify a model refitted on all rows, through how far it strays from the certified one.

No held-out rows are left to test such a model, and cross-validation does not bound its error.
"""

from collections import Counter
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from riskbound._base.refusal import Refusal
from riskbound.bounds.binomial import binomial_lower, binomial_upper
from riskbound.bounds.budget import Budget
from riskbound.bounds.gaffke import tally
from riskbound.certificate import Caution, Certificate, Claim, make_certificate, make_claim
from riskbound.certificate.assumptions import FRESH_ROWS
from riskbound.evaluation.measured import MEASURED, cap_cautions
from riskbound.evaluation.weighting import POOLED, pooled_clause
from riskbound.fitting.data import is_pairwise
from riskbound.fitting.rows import count_rows
from riskbound.methods.hold_out import HoldOut
from riskbound.methods.method import describe_model
from riskbound.methods.resampling import Bootstrap, CrossValidation
from riskbound.metrics import metric_named, name_metrics
from riskbound.metrics.metric import PredictionLoss
from riskbound.models.random_pick import RandomPick
from riskbound.models.thresholded import Redecided
from riskbound.sampling import Ordered, make_design
from riskbound.selection.problem import Problem
from riskbound.selection.training_rows import check_groups


class Refit(NamedTuple):
    """A model fitted on all rows, and the certificate about it."""

    model: Any
    certificate: Certificate


def certify_refit(
    problem: Problem,
    certified: Any,
    certificate: Certificate,
    X_unlabelled: Any,
    groups_unlabelled: Any,
) -> Refit:
    """Fit ``problem``'s one candidate on all its rows, and bound it by way of ``certified``."""
    if isinstance(certified, Redecided):
        raise Refusal(
            "A threshold holds only for the model that it was set for, and a refit has other "
            "scores. Keep the certified model."
        )
    claim, metric = _claim_to_extend(problem, certificate)
    _refuse_seen_rows(problem.data.X, X_unlabelled)
    n_fresh = count_rows(X_unlabelled)
    fresh = make_design(n_fresh, groups=check_groups(groups_unlabelled, n_fresh))
    (model,) = problem.fitter.fit(
        problem.space.candidates, problem.data, [np.arange(problem.n_rows)]
    )

    members = certified.members if isinstance(certified, RandomPick) else [certified]
    # Each model gets its own copy, which a step with copy=False overwrites.
    new, *old = (np.ravel(each.predict(deepcopy(X_unlabelled))) for each in (model, *members))
    distances = fresh.means(np.array([metric.distance(new, each) for each in old]).mean(axis=0))

    inputs = dict(claim.inputs)
    side, scale = inputs.pop("side", "upper"), inputs.pop("scale", (0.0, 1.0))
    extended = make_claim(
        claim.metric,
        "refit",
        {"certified": {"theorem": claim.theorem, "inputs": inputs}, "distance": tally(distances)},
        n=claim.n,
        budget=Budget.from_confidence(certificate.confidence_level),
        scale=scale,
        side=side,
        of=claim.of,
    )
    note = (
        "The measured value is the earlier certified model's. Half of the budget bounds that "
        f"model, and half the gap between the two, from {len(distances):,} unlabelled "
        f"{fresh.unit}s."
    )
    pooled = certificate.provenance.get(MEASURED, {}).get(POOLED, {})  # not of the new model
    return Refit(
        model,
        make_certificate(
            [extended],
            n_rows=problem.n_rows,
            seed=problem.design.seed,
            data=(problem.data.X, problem.data.y, X_unlabelled),
            libraries=["scikit-learn"],
            confidence_level=certificate.confidence_level,
            method=f"{certificate.method}, then refit",
            subject=f"{describe_model(model)}, refitted on all {problem.n_rows:,} rows",
            scope=certificate.scope.replace(pooled_clause(certificate.claims, pooled), ""),
            assumptions=(*certificate.assumptions, FRESH_ROWS),
            notes=[note],
            cautions=_cautions(certificate, extended),
        ),
    )


def _cautions(certificate: Certificate, extended: Claim) -> list[Caution]:
    """Keep the earlier cautions, but set the plain figure against the new bound."""
    if not (figures := certificate.provenance.get(MEASURED)):
        return list(certificate.cautions)
    outdated = cap_cautions(figures, certificate.claims)
    kept = [caution for caution in certificate.cautions if caution not in outdated]
    return [*kept, *cap_cautions(figures, [extended], "the earlier model's")]


def _claim_to_extend(problem: Problem, certificate: Certificate) -> tuple[Claim, PredictionLoss]:
    if certificate.method not in (HoldOut.name, CrossValidation.name, Bootstrap.name):
        raise Refusal(
            "certify_refit follows HoldOut, CrossValidation or Bootstrap. The "
            f"{certificate.method} method already certifies a model on its own training rows."
        )
    if certificate.assumes(Ordered.assumption):
        raise Refusal("certify_refit needs independent rows, and this search was about a period.")
    if any(map(is_pairwise, problem.space.candidates)):
        raise Refusal("With a precomputed kernel the two models cannot share the same new rows.")
    for claim in certificate.claims:
        metric = metric_named(claim.metric)
        if isinstance(metric, PredictionLoss) and claim.subgroup is None:
            return claim, metric.with_cap(claim.limits[1])
    able = name_metrics(lambda each: isinstance(each, PredictionLoss))
    raise Refusal(f"certify_refit needs the search to have certified one of {able}.")


def _refuse_seen_rows(X: Any, X_unlabelled: Any) -> None:
    """Refuse unlabelled rows that repeat rows of ``X`` far more often than those repeat each other.

    Two flexible models agree on their training rows, which would hide the gap between them.
    """
    seen, new = Counter(_row_keys(X)), _row_keys(X_unlabelled)
    if not new:
        raise Refusal("X_unlabelled has no rows. Give rows that neither model has seen.")
    n_found, n_repeated = sum(key in seen for key in new), sum(n for n in seen.values() if n > 1)
    by_chance = binomial_upper(n_repeated, seen.total(), delta=1e-6)
    if binomial_lower(n_found, len(new), delta=1e-6) > by_chance:
        raise Refusal(
            f"{n_found:,} of the {len(new):,} unlabelled rows are also in X. The models have seen "
            "those, so their agreement there shows nothing. Give fresh rows."
        )


def _row_keys(X: Any) -> list[Any]:
    if sparse.issparse(X):
        rows = X.tolil()
        return list(zip(map(tuple, rows.rows), map(tuple, rows.data), strict=True))
    values = np.asarray(X, dtype=object if isinstance(X, list) else None)
    frame = pd.DataFrame(values.reshape(len(values), -1) if len(values) else [])
    return list(pd.util.hash_pandas_object(frame, index=False))
