"""Comparisons and gates, on generated models whose true values are known.

A run misses if anything that it shows is false.
"""

from itertools import product

import numpy as np
from scipy import special

import riskbound as rb
from benchmarks.audit.runs import Run, audited

SHIFTS = {"old": 1.8, "new": 1.7}  # of the positives' scores, in standard deviations
CUT, CORRELATION = 0.9, 0.8
TRUE = {
    "sensitivity": {name: special.ndtr(shift - CUT) for name, shift in SHIFTS.items()},
    "specificity": dict.fromkeys(SHIFTS, special.ndtr(CUT)),
    "roc_auc": {name: special.ndtr(shift / 2**0.5) for name, shift in SHIFTS.items()},
}
GAPS = {metric: each["new"] - each["old"] for metric, each in TRUE.items()}


def patients(generator, n_rows, repeats=1):
    """Draw patients, each scanned `repeats` times with much the same result."""
    truth = np.repeat(generator.random(n_rows) < 0.3, repeats)
    shared = np.repeat(generator.normal(size=n_rows), repeats) * CORRELATION**0.5
    scores = {
        name: shift * truth + shared + (1 - CORRELATION) ** 0.5 * generator.normal(size=len(truth))
        for name, shift in SHIFTS.items()
    }
    calls = {name: each > CUT for name, each in scores.items()}
    return {"y_true": truth, "y_pred": calls, "y_score": scores, "baseline": "old"}


def paired(metrics, repeats=1):
    def run(generator, n_rows):
        groups = np.repeat(np.arange(n_rows), repeats) if repeats > 1 else None
        result = rb.compare(**patients(generator, n_rows, repeats), metrics=metrics, groups=groups)
        slacks = [GAPS[name] - result.difference("new", metric=name).lower for name in metrics]
        return min(slacks) < 0, np.mean(slacks)

    return run


def all_or_nothing(generator, n_rows):
    """One target is just out of reach, and the others are easy: the worst case."""
    result = rb.compare(**patients(generator, n_rows), metrics=list(TRUE))
    targets = dict.fromkeys(TRUE, -0.4) | {"specificity": GAPS["specificity"] + 1e-9}
    require = [f"{metric}(new-old)>={target:.12f}" for metric, target in targets.items()]
    return rb.check_requirements(result, require, all_or_nothing=True).passed, np.nan


def ranks(generator, n_rows, n_models=6):
    """The models all but tie, so that any that is ruled out may be the best."""
    means = 0.5 - 1e-9 * np.arange(n_models)
    result = rb.compare(dict(enumerate(generator.random((n_models, n_rows)) < means[:, None])))
    is_wrong = [not c.lower <= 0 <= c.upper for c in result.certificate.claims]
    is_wrong += [not low <= int(name) + 1 <= high for name, (low, high) in result.ranks.items()]
    return any(is_wrong), np.mean([claim.upper for claim in result.certificate.claims])


KINDS = {
    "paired sensitivity": paired(["sensitivity"]),
    "paired AUC": paired(["roc_auc"]),
    "sensitivity, specificity and AUC": paired(list(TRUE)),
    "the same, 3 scans a patient": paired(list(TRUE), repeats=3),
    "all or nothing": all_or_nothing,
    "ranks and the best of 6": ranks,
}


@audited(1_000, by=["method"])
def audit(sizes, n_runs, methods=tuple(KINDS)):
    for (at, kind), n, seed in product(enumerate(methods), sizes, range(n_runs)):
        yield Run(kind, "", "generated", n, *KINDS[kind](np.random.default_rng([at, n, seed]), n))
