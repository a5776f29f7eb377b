"""A search whose claims count each row of a group once."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import riskbound as rb

RNG = np.random.default_rng(0)
SIZES = RNG.choice([1, 6], 900)
GROUPS = np.repeat(np.arange(900), SIZES)
X = RNG.normal(size=(len(GROUPS), 2))
Y = X[:, 0] + np.where(SIZES[GROUPS] > 1, 1, 0.1) * RNG.normal(size=len(GROUPS)) > 0


def fitted(groups=GROUPS, **options):
    search = rb.CertifiedSearch(LogisticRegression(), independent=True, **options)
    return search.fit(X, Y, groups)


@pytest.mark.parametrize("limit", [6, 10])
def test_it_makes_the_claims_that_certify_makes_of_the_tested_rows(limit):
    options = {"per": "row", "metrics": ["error", "recall", "f1"]}
    search = fitted(max_group_size=limit, **options)
    certificate, test = search.certificate_, search.test_indices_
    alone = rb.certify(
        Y[test], search.predict(X[test]), groups=GROUPS[test], max_group_size=limit, **options
    )
    assert certificate.claims == alone.claims
    assert f"of at most {limit} rows (pooled over their rows)" in str(certificate).splitlines()[0]
    assert f"no possible group has more than {limit} rows" in str(certificate)


@pytest.mark.parametrize(
    "aim",
    [
        {"coverage": 0.8},
        {"require": "recall>=70%"},
        {"require": "error<=20%", "abstain": True},
        {"cost": "fn=3,fp=1"},
    ],
)
def test_every_aim_is_certified_per_row(aim):
    certificate = fitted(per="row", max_group_size=6, **aim).certificate_
    assert certificate.verify()
    assert "pooled over their rows" in str(certificate).splitlines()[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"per": "row", "max_group_size": 5}, "largest here has 6"),
        ({"per": "row"}, "needs max_group_size"),  # a table may lack the rare, huge groups
        ({"per": "row", "max_group_size": 6, "method": rb.CrossValidation()}, "no theorem for per"),
        ({"per": "group", "groups": None}, "needs groups"),
        ({"per": "lesion"}, "must be 'group' or 'row'"),
        ({"max_group_size": 6}, "is for groups with per='row'"),
    ],
)
def test_what_has_no_bound_is_refused(options, cause):
    with pytest.raises(rb.Refusal, match=cause):
        fitted(**options)


def test_a_refit_is_certified_per_group_only():
    assert (
        fitted(per="group").certify_refit(X, Y, -X, groups_unlabelled=GROUPS).certificate.verify()
    )
    with pytest.raises(rb.Refusal, match="counts each group once"):
        fitted(per="row", max_group_size=6).certify_refit(X, Y, -X, groups_unlabelled=GROUPS)


def test_select_asks_which_is_meant_and_its_run_is_recounted(cli, tmp_path):
    file, run = tmp_path / "lesions.csv", tmp_path / "run"
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "patient": GROUPS, "y": Y}).to_csv(file, index=False)
    flags = "--target y --group patient --models linear --effort quick --independent"
    command = ["select", file, *flags.split(), "--require", "error<=20%"]
    assert "could mean two things" in cli(*command).err
    per_row = ["--per", "row", "--max-group-size", 6]
    ways = (["--per", "group"], per_row, per_row[:2])
    assert [cli(*command, *way).status for way in ways] == [0, 1, 2]
    assert "pooled over their rows" in cli(*command[:-2], *per_row, "--out", run).out
    assert rb.verify(run, file).recounted
