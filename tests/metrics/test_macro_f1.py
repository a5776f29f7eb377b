"""Macro F1."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

import riskbound as rb
from riskbound.bounds.macro_f1 import deal_mistakes
from riskbound.metrics import METRICS, Outputs
from tests.coverage import assert_covers

LOPSIDED = np.array([[0.5, 0.15, 0.05], [0.01, 0.15, 0.02], [0.0, 0.02, 0.1]])
EVEN = (np.eye(10) * 0.85 + 0.015) / 10


def draw(cells, n, rng):
    return np.divmod(rng.choice(cells.size, n, p=cells.ravel()), len(cells))


def true_value(cells):
    return np.mean(2 * np.diag(cells) / (cells.sum(axis=0) + cells.sum(axis=1)))


def claim_on(truth, said, **options):
    return rb.certify(truth, said, metrics="macro_f1", **options)["macro_f1"]


def test_both_sides_cover_at_the_default_seed():
    """Recall and precision differ here, so an unfair deal would miss almost every time."""
    cells = LOPSIDED
    rng, options = np.random.default_rng(0), {"two_sided": True, "confidence_level": 0.6}
    claims = [claim_on(*draw(cells, 20_000, rng), **options) for _ in range(40)]
    assert_covers(sum(c.lower > true_value(cells) for c in claims), 40, 0.2)
    assert_covers(sum(c.upper < true_value(cells) for c in claims), 40, 0.2)


def test_a_class_is_dealt_half_of_its_mistakes():
    truth, said = draw(LOPSIDED, 100_000, np.random.default_rng(0))
    halves = (LOPSIDED.sum(axis=0) + LOPSIDED.sum(axis=1)) / 2 - np.diag(LOPSIDED)
    assert deal_mistakes(truth, said, 3, 0) / 100_000 == pytest.approx(halves, rel=0.05)


def test_ten_classes_do_not_add_their_margins():
    truth, said = draw(EVEN, 2000, np.random.default_rng(0))
    claim, value = claim_on(truth, said), true_value(EVEN)
    assert claim.estimate == pytest.approx(f1_score(truth, said, average="macro"))
    assert 1 < (claim.estimate - claim.lower) / (1.645 * np.sqrt(value * (1 - value) / 2000)) < 1.8
    assert claim_on(truth, said) == claim != claim_on(truth, said, random_state=1)
    chosen = METRICS["macro_f1"].score(Outputs(truth, said, None, [*range(10)]))
    assert chosen == pytest.approx(claim.estimate)


def test_the_classes_are_declared_or_assumed_and_an_absent_one_counts_as_zero():
    truth = np.arange(300) % 3
    found = rb.certify(truth, truth, metrics="macro_f1")
    assert "macro F1 (classes 0, 1, 2)" in str(found)
    assert "the task has no class but 0, 1, 2" in found.assumptions
    declared = claim_on(truth, truth, labels=range(4), two_sided=True)
    assert (declared.estimate, declared.upper) == (0.75, 1)
    assert 0.7 < declared.lower < 0.75


def test_rows_of_a_class_that_is_not_listed_still_count_against_the_others():
    truth, said = np.arange(400) % 4, np.arange(400) % 4 % 3
    claim = claim_on(truth, said, labels=[0, 1, 2])
    expected = f1_score(truth, said, labels=[0, 1, 2], average="macro")
    assert claim.lower < claim.estimate == pytest.approx(expected)


@pytest.mark.parametrize("options", [{"anytime": True}, {"groups": np.arange(600) // 3}])
def test_without_a_deal_the_classes_share_the_budget(options):
    rows, options = draw(LOPSIDED, 600, np.random.default_rng(0)), {"labels": range(3), **options}
    each = rb.certify(*rows, metrics="f1", **options).claims
    assert claim_on(*rows, **options).lower == pytest.approx(np.mean([c.lower for c in each]))


def test_one_seed_gives_many_deals_of_the_same_few_mistakes():
    """Otherwise a good model meets the same lucky deal in far more than 5% of samples."""

    def kept(hits):
        truth, said = np.repeat([[0, 0, 1], [0, 1, 1]], [hits, 12, 988 - hits], axis=1)
        return deal_mistakes(truth, said, 2, 0)[0]

    assert np.var([kept(hits) for hits in range(100)]) == pytest.approx(12 / 4, rel=0.5)


def test_one_confusion_matrix_gives_many_deals():
    rows, rng = np.repeat([[0, 0, 1], [0, 1, 1]], [6, 12, 82], axis=1), np.random.default_rng(0)
    kept = [deal_mistakes(*rng.permutation(rows, axis=1), 2, 0)[0] for _ in range(100)]
    assert np.var(kept) == pytest.approx(12 / 4, rel=0.5)
