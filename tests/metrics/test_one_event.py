"""Metrics that say one thing are paid for once, and answer to either name."""

from dataclasses import replace

import numpy as np
import pytest

import riskbound as rb
from riskbound.plan.gate import Requirement
from riskbound.report.sections import budget_rows

TRUTH = np.arange(400) % 2
SAID = np.where(np.arange(400) % 9 == 0, 1 - TRUTH, TRUTH)
BY = {"site": np.arange(400) // 200}
SYNONYMS = [("recall", "sensitivity"), ("precision", "ppv"), ("error_gap", "accuracy_gap")]


@pytest.mark.parametrize("options", [{}, {"groups": np.arange(400) // 4, "two_sided": True}])
@pytest.mark.parametrize("pair", [("accuracy", "error"), *SYNONYMS])
def test_a_second_name_costs_nothing(pair, options):
    both, *alone = (rb.certify(TRUTH, SAID, metrics=m, by=BY, **options) for m in (pair, *pair))
    assert both.verify()
    for name, own in zip(pair, alone, strict=True):
        assert tuple(claim for claim in both.claims if claim.metric == name) == own.claims
    assert sum(row["delta"] for row in budget_rows(both)) == pytest.approx(0.05)


def test_claims_on_other_counts_or_said_a_third_time_are_paid_for():
    both = rb.certify(TRUTH, SAID, metrics=["error", "accuracy"])
    other = rb.certify(TRUTH, TRUTH, metrics="accuracy").claims
    for claims in (both.claims[:1] + other, both.claims + both.claims[1:]):
        with pytest.raises(rb.Refusal, match=r"up to 0\.1,"):
            replace(both, claims=claims).verify()


@pytest.mark.parametrize("pair", SYNONYMS)
def test_a_requirement_finds_a_synonym(pair):
    target = "<=50%" if "gap" in pair[0] else ">=50%"
    for claimed, required in (pair, pair[::-1]):
        certificate = rb.certify(TRUTH, SAID, metrics=claimed, by=BY)
        (verdict,) = Requirement.parse(required + target).judge(certificate)
        assert (verdict.passed, verdict.claim.metric) == (True, claimed)


def test_accuracy_is_no_synonym_for_error():
    with pytest.raises(rb.Refusal, match="names no metric"):
        Requirement.parse("accuracy>=50%").judge(rb.certify(TRUTH, SAID))
