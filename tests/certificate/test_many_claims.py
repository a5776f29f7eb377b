"""Claims that are computed together are each what they would be alone."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest

import riskbound as rb
from riskbound.bounds import gaffke
from riskbound.certificate import make_claim
from riskbound.certificate.hashing import checksum

RNG = np.random.default_rng(0)
SCORES = {
    **{f"binary {at}": RNG.random(60) < 0.6 for at in range(4)},
    **{f"real {at}": RNG.random(60) for at in range(3)},
    "perfect": np.ones(60),
    "twin": np.ones(60),
}


@pytest.fixture(scope="module")
def certificate():
    return rb.compare(SCORES, score_range=(0, 1), own_bounds=True).certificate


def problems(certificate, changes):
    claims = [replace(c, **changes.get(at, {})) for at, c in enumerate(certificate.claims)]
    with pytest.raises(rb.VerificationError) as raised:
        replace(certificate, claims=tuple(claims)).verify()
    return raised.value.problems


def test_each_claim_of_a_comparison_is_what_it_would_be_alone(certificate, monkeypatch):
    monkeypatch.setattr(gaffke, "_KNOWN", {})
    assert {claim.theorem for claim in certificate.claims} == {"gaffke", "binomial"}
    for claim in certificate.claims:
        assert claim.recompute() == (claim.estimate, claim.lower, claim.upper)


def test_verify_names_just_the_claims_at_fault(certificate):
    claims = certificate.claims
    miscounted = {**claims[1].inputs, "counts": [1, 1, 1]}
    nested = {**claims[8].inputs, "values": [claims[8].inputs["values"]] * 3}
    changes = {1: {"inputs": miscounted}, 2: {"upper": claims[2].upper - 1e-6}}
    found = problems(certificate, changes | {8: {"inputs": nested}})
    assert len(found) == 3
    for problem, at, why in zip(found, (1, 2, 8), ("suit", "at most", "suit"), strict=True):
        assert claims[at].of in problem
        assert why in problem


def test_a_difference_near_zero_may_differ_in_the_last_digits_of_its_root():
    made = rb.compare({name: SCORES[name] for name in ("binary 0", "binary 1")}).certificate
    inputs = {"values": [0.0, 0.5, 1.0], "counts": [100, 822, 78]}
    terms = {"n": 1000, "budget": rb.Budget.of(0.05), "scale": (-1, 1)}
    claim = make_claim("difference", "gaffke", inputs, **terms)
    assert abs(claim.upper) < 2e-3
    near = replace(made, claims=(replace(claim, upper=claim.upper - 2e-11),), provenance={})
    assert near.verify()
    assert "at most" in problems(near, {0: {"upper": claim.upper - 1e-9}})[0]


def test_a_checksum_is_of_what_the_json_says():
    document = {"b": (1.0, -0.0, 1e22, 0.5, True), 10: None, 9: "x", None: np.float64(2)}
    said = '{"10": null, "9": "x", "b": [1, 0, 10000000000000000000000, 0.5, true], "null": 2}'
    assert checksum(document) == hashlib.sha256(said.encode()).hexdigest()
