import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import riskbound as rb
from riskbound.certificate import make_claim
from riskbound.certificate.hashing import hash_values

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def certificate():
    return rb.certify([0, 1] * 50, [1, 0] * 3 + [0, 1] * 47)


def edited(certificate, edit):
    document = json.loads(certificate.to_json())
    edit(document, document["claims"][0])
    return rb.Certificate.from_json(json.dumps(document))


def test_json_holds_the_whole_certificate(certificate):
    loaded = rb.Certificate.from_json(certificate.to_json())
    assert loaded == certificate
    assert loaded.verify()
    assert json.loads(certificate.to_json())["claims"] == [
        {
            "metric": "error",
            "of": None,
            "subgroup": None,
            "estimate": 0.06,
            "lower": 0.0,
            "upper": pytest.approx(rb.bounds.binomial_upper(6, 100, delta=0.05)),
            "n": 100,
            "delta": 0.05,
            "theorem": "binomial",
            "inputs": {"n_errors": 6},
        }
    ]


def test_a_certificate_is_frozen(certificate):
    with pytest.raises(dataclasses.FrozenInstanceError):
        certificate.confidence_level = 0.99
    with pytest.raises(dataclasses.FrozenInstanceError):
        certificate["error"].upper = 0.0


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda _, claim: claim.update(upper=0.114), "claims at most"),
        (lambda _, claim: claim.update(lower=0.01), "claims at least"),
        (lambda _, claim: claim.update(upper=float("nan")), "claims at most"),
        (lambda _, claim: claim.update(estimate=0.01), "estimate"),
        (lambda _, claim: claim.update(n=50), "claims at most"),
        (lambda _, claim: claim.update(delta=0.2), "allows only"),
        (lambda _, claim: claim.update(delta=-0.05), "do not suit"),
        (lambda _, claim: claim.update(theorem="folklore"), "unknown"),
        (lambda _, claim: claim.update(inputs={}), "do not suit"),
        (lambda document, _: document.update(confidence_level=0.99), "allows only"),
        (lambda document, claim: document["claims"].append(claim), "allows only"),
        (lambda document, _: document["claims"].clear(), "no claim"),
    ],
)
def test_verify_finds_what_was_edited(certificate, edit, message):
    with pytest.raises(rb.VerificationError, match=message):
        edited(certificate, edit).verify()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ("[1]", "not a certificate"),
        ('{"format": 1}', "confidence_level"),
        ('{"format": 4}', "Upgrade"),
    ],
)
def test_other_files_get_a_reason(text, message):
    with pytest.raises(ValueError, match=message):
        rb.Certificate.from_json(text)


def test_a_two_sided_claim_halves_its_budget_and_a_scale_can_flip_it():
    claim = make_claim(
        "accuracy",
        "binomial",
        {"n_errors": 6},
        n=100,
        budget=rb.Budget.of(0.05),
        scale=(1, 0),
        side="both",
    )
    assert claim.lower == pytest.approx(1 - rb.bounds.binomial_upper(6, 100, delta=0.025))
    assert claim.upper == pytest.approx(1 - rb.bounds.binomial_lower(6, 100, delta=0.025))


def test_printing_rounds_outward():
    truth, predicted = [0, 1] * 10, [0, 1] * 10  # the bound on the error is 0.13911
    assert "at most 14.0%" in str(rb.certify(truth, predicted))
    assert "at least 86.0%" in str(rb.certify(truth, predicted, metrics="accuracy"))


def test_a_missing_claim_lists_those_there_are(certificate):
    with pytest.raises(KeyError, match="has: error"):
        certificate["recall"]


def test_the_data_hash_follows_the_values_and_not_their_container():
    values = np.array([[1.0, 2.0], [0.0, np.nan]])
    frames = [values.tolist(), pd.DataFrame(values), pl.DataFrame(values), values.astype("f4")]
    assert {hash_values(frame) for frame in frames} == {hash_values(values)}
    assert hash_values(values) != hash_values(values[::-1])
    assert hash_values([1], [2, 3]) != hash_values([1, 2], [3])
