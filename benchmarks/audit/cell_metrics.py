"""The gaps, macro F1, the selection rate and calibration on populations of a few cells.

A population is a table of kinds of row with their chances, so each true value is a short sum. Rows
are sorted by kind, and every run has the default seed.
"""

from dataclasses import dataclass, field
from zlib import crc32

import numpy as np

import riskbound as rb
from benchmarks.audit.runs import Run, audited


@dataclass(frozen=True)
class Case:
    """``columns`` has a line for each kind of unit: one row, or the rows of a group.

    ``truth`` is a function of the claim, and ``shares`` has each bin's true share, by its start.
    """

    metric: str
    name: str
    chances: np.ndarray
    columns: dict
    truth: object
    options: dict = field(default_factory=dict)
    shares: dict = field(default_factory=dict)

    def run(self, n, generator):
        """Return whether anything that was claimed is false, and the bound's slack."""
        kinds = np.repeat(np.arange(len(self.chances)), generator.multinomial(n, self.chances))
        rows = {name: np.asarray(each)[kinds] for name, each in self.columns.items()}
        if rows["y_true"].ndim > 1:
            rows["groups"] = np.indices(rows["y_true"].shape)[0]
        rows = {name: each.ravel() for name, each in rows.items()}
        certificate = rb.certify(**rows, metrics=self.metric, **self.options)
        (claim,) = certificate.claims
        truth = self.truth(claim)
        missed = not claim.lower <= truth <= claim.upper
        for each in rb.report.calibration_bins(certificate) if self.shares else ():
            missed |= not each.lower <= self.shares[each.start] <= each.upper
        return missed, truth - claim.lower if claim.side == "lower" else claim.upper - truth


def gap(metric, name, weights, rates, **options):
    """Half of each level is positive, and ``rates`` are its chances of a positive prediction."""
    level, truth, said = np.indices((len(rates), 2, 2)).reshape(3, -1)
    rates = np.array(rates)
    chances = np.array(weights)[level] * np.where(said, rates[level], 1 - rates[level])

    def value(claim):  # of the levels that the claim lists
        return np.ptp(rates[[*map(int, claim.inputs["about"]["levels"])]])

    columns = {"y_true": truth, "y_pred": said, "by": level}
    return Case(metric, name, chances / chances.sum(), columns, value, options)


def opposed_groups():
    """Each group errs in just one of two levels, which doubles the variance of the gap."""
    columns = {"y_true": [[0, 0]] * 2, "y_pred": [[1, 0], [0, 1]], "by": [[0, 1]] * 2}
    options = {"levels": [0, 1]}
    return Case("error_gap", "groups in both levels", [0.7, 0.3], columns, lambda _: 0.4, options)


def macro_f1(name, cells):
    cells = np.array(cells) / np.sum(cells)
    truth, said = np.indices(cells.shape).reshape(2, -1)
    value = np.mean(2 * np.diag(cells) / (cells.sum(axis=0) + cells.sum(axis=1)))
    columns, options = {"y_true": truth, "y_pred": said}, {"labels": range(len(cells))}
    return Case("macro_f1", name, cells.ravel(), columns, lambda _: value, options)


def selection_rate(rate):
    columns = {"y_true": [0, 1], "y_pred": [0, 1]}
    return Case("selection_rate", f"{rate:.0%}", [1 - rate, rate], columns, lambda _: rate)


def calibration(name, said, shares, **options):
    """The probabilities ``said`` are equally common, and each is in a bin of its own."""
    said, shares = np.array(said), np.array(shares)
    columns = {"y_true": np.repeat([0, 1], len(said)), "y_score": np.tile(said, 2)}
    chances, value = np.append(1 - shares, shares) / len(said), np.abs(shares - said).mean()
    by_start = dict(zip((np.ceil(10 * said) - 1) / 10, shares, strict=True))
    return Case("calibration_error", name, chances, columns, lambda _: value, options, by_start)


def cases():
    middles, both = np.arange(0.05, 1, 0.1), {"two_sided": True}
    yield gap("selection_rate_gap", "two levels", [1, 1], [0.6, 0.3])
    yield gap("recall_gap", "a level of 10%", [9, 1], [0.95, 0.6])
    yield gap("recall_gap", "20 tiny levels, unequal", [50, *[1] * 20], [0.9, *[0.1, 0.5] * 10])
    yield gap("selection_rate_gap", "two ends, 6 between", [1] * 8, [0.9, 0.1, *[0.5] * 6])
    yield gap("recall_gap", "20 equal levels, two-sided", [1] * 20, [0.5] * 20, **both)
    yield opposed_groups()
    yield macro_f1("a rare class, few mistakes", [[0.96, 0], [0.008, 0.032]])
    yield macro_f1("two classes", [[0.6, 0.15], [0.05, 0.2]])
    yield macro_f1("three unequal classes", [[50, 15, 5], [1, 15, 2], [0, 2, 10]])
    yield from map(selection_rate, (0.1, 0.5))
    yield calibration("one probability, too low", [0.3], [0.5])
    yield calibration("too sure at both ends", middles, 0.25 + middles / 2)
    yield calibration("calibrated, two-sided", middles, middles, **both)


@audited(1_000, by=["metric", "population"])
def audit(sizes, n_runs):
    for n in sizes:
        for case in cases():
            generator = np.random.default_rng(crc32(case.name.encode()))
            for _ in range(n_runs):
                yield Run("fixed model", case.metric, case.name, n, *case.run(n, generator))
