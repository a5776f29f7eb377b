"""Chosen thresholds, on populations whose every rate is known exactly.

A run misses if any claim of its certificate is false. One that finds no threshold claims nothing,
and counts as no miss.
"""

from dataclasses import dataclass, replace
from itertools import product
from zlib import crc32

import numpy as np
from scipy import special

import riskbound as rb
from benchmarks.audit.runs import Run, audited, judge

LEVELS = 4_000
# Each target's arguments, and whether it has learning rows.
TARGETS = {
    "recall": ({"require": "recall>=80%", "metrics": "error"}, False),
    "specificity": ({"require": "specificity>=90%"}, False),
    "recall and specificity": ({"require": ["recall>=70%", "specificity>=70%"]}, False),
    "recall in every subgroup": ({"require": "recall[*]>=70%"}, False),
    "precision, scan": ({"require": "precision>=90%"}, False),
    "precision, walk": ({"require": "precision>=90%"}, True),
    "precision and recall": ({"require": ["precision>=90%", "recall>=10%"]}, True),
    "npv, walk": ({"require": "npv>=90%"}, True),
    "abstention, scan": ({"require": "error<=10%", "abstain": True}, False),
    "abstention, walk": ({"require": "error<=10%", "abstain": True}, True),
}


@dataclass(frozen=True)
class Scores:
    """Units of ``sizes`` consecutive rows each, which are drawn with the given ``chances``."""

    name: str
    scores: np.ndarray
    y: np.ndarray
    chances: np.ndarray
    sizes: np.ndarray

    @classmethod
    def at_levels(cls, name, levels, positive):
        """Every level is as likely as any other, and has a chance of being ``positive``."""
        chances = np.column_stack([1 - positive, positive]).ravel() / len(levels)
        y = np.tile([0, 1], len(levels))
        return cls(name, np.repeat(levels, 2), y, chances, np.ones(len(y), int))

    @property
    def units(self):
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def site(self):
        return self.units // 2 % 2

    def sample(self, n_units, generator):
        """Return the rows of some units, and each row's unit."""
        drawn = generator.choice(len(self.sizes), n_units, p=self.chances)
        groups = np.repeat(np.arange(n_units), sizes := self.sizes[drawn])
        offsets = np.cumsum(self.sizes)[drawn] - np.cumsum(sizes)
        return np.arange(len(groups)) + offsets[groups], groups

    def true_value(self, claim, threshold):
        is_flagged, is_positive, everyone = self.scores >= threshold, self.y == 1, self.y >= 0
        good, among, drawn_from = {
            "recall": (is_flagged, everyone, is_positive),
            "specificity": (~is_flagged, everyone, ~is_positive),
            "precision": (is_positive, is_flagged, everyone),
            "npv": (~is_positive, ~is_flagged, everyone),
            "error": (is_flagged != is_positive, everyone, everyone),
            "answered": (is_flagged, everyone, everyone),
            "answered_error": (~is_positive, is_flagged, everyone),
        }[claim.metric]
        if claim.subgroup:
            drawn_from = drawn_from & (self.site == int(claim.subgroup[-1]))
        units = self.units
        shares = drawn_from / np.maximum(np.bincount(units, drawn_from), 1)[units]
        weights = self.chances[units] * shares * among
        return weights @ good / weights.sum() if weights.any() else np.nan


def populations():
    levels = (np.arange(LEVELS) + 0.5) / LEVELS
    smooth = special.expit(12 * (levels - 0.5))
    yield Scores.at_levels("smooth", levels, smooth)
    yield Scores.at_levels("ties", (10 * levels).round() / 10, smooth)
    yield Scores.at_levels("rare class", levels, special.expit(150 * (levels - 0.97)))
    # Every threshold is a hair short of 90% precision.
    yield Scores.at_levels("at the limit", levels, np.full(LEVELS, 0.9 - 1e-6))
    # A group's rows have like scores, and large groups are the hard ones.
    generator = np.random.default_rng(0)
    sizes = generator.integers(1, 7, LEVELS)
    own = np.repeat(generator.normal(size=(LEVELS, 2)), sizes, axis=0)
    y = (own[:, 0] + generator.normal(size=len(own)) > 0).astype(int)
    scores = (2 * y - 1) * (2 - np.repeat(sizes, sizes) / 4) + own[:, 1]
    yield Scores("groups", scores, y, np.full(LEVELS, 1 / LEVELS), sizes)


def run(population, target, n_units, seed):
    """Return whether any claim was false, the slack, and whether there was a threshold."""
    generator = np.random.default_rng(
        [crc32(f"{population.name} {target}".encode()), n_units, seed]
    )
    options, has_learning = TARGETS[target]
    if "npv" in target:  # so that it meets what is hard for precision
        population = replace(population, scores=-population.scores, y=1 - population.y)

    def outputs(rows):
        """To abstain, it always predicts 1: a positive is then a right answer."""
        always = [np.ones(len(rows), int)] * ("abstain" in options)
        return population.y[rows], population.scores[rows], *always

    rows, groups = population.sample(n_units, generator)
    given = dict(zip(["y_true", "y_score", "y_pred"], outputs(rows), strict=False))
    if has_learning:
        given["learning"] = outputs(population.sample(n_units, generator)[0])
    if population.sizes.max() > 1:
        given |= {"groups": groups, "per": "group"}
    if "[*]" in options["require"]:
        given["by"] = {"site": population.site[rows]}
    try:
        chosen = rb.choose_threshold(**given, **options, labels=[0, 1], random_state=seed)
    except rb.NotCertified:
        return judge((), ())
    claims = chosen.certificate.claims
    return judge(claims, [population.true_value(claim, chosen.threshold) for claim in claims])


@audited(500)
def audit(sizes, n_runs, methods=TARGETS):
    for population, target, n, seed in product(populations(), methods, sizes, range(n_runs)):
        yield Run(target, "threshold", population.name, n, *run(population, target, n, seed))
