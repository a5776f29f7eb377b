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


@pytest.mark.parametrize(("declared", "limit"), [(None, 6), (10, 10)])
def test_it_makes_the_claims_that_certify_makes_of_the_tested_rows(declared, limit):
    options = {"per": "row", "metrics": ["error", "recall", "f1"]}
    search = fitted(max_group_size=declared, **options)
    certificate, test = search.certificate_, search.test_indices_
    alone = rb.certify(
        Y[test], search.predict(X[test]), groups=GROUPS[test], max_group_size=limit, **options
    )
    assert certificate.claims == alone.claims
    assert "pooled over their rows" in str(certificate).splitlines()[0]
    assert f"no possible group has more than {limit} rows" in str(certificate)
    assert ("any group of this table" in str(certificate)) == (declared is None)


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
    certificate = fitted(per="row", **aim).certificate_
    assert certificate.verify()
    assert "pooled over their rows" in str(certificate).splitlines()[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"per": "row", "max_group_size": 5}, "largest here has 6"),
        ({"per": "row", "method": rb.CrossValidation()}, "no theorem for per='row'"),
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
        fitted(per="row").certify_refit(X, Y, -X, groups_unlabelled=GROUPS)


def test_select_asks_which_is_meant_and_its_run_is_recounted(cli, tmp_path):
    file, run = tmp_path / "lesions.csv", tmp_path / "run"
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "patient": GROUPS, "y": Y}).to_csv(file, index=False)
    flags = "--target y --group patient --models linear --effort quick --independent"
    command = ["select", file, *flags.split(), "--require", "error<=20%"]
    assert "could mean two things" in cli(*command).err
    assert [cli(*command, "--per", per).status for per in ("group", "row")] == [0, 1]
    assert "pooled over their rows" in cli(*command[:-2], "--per", "row", "--out", run).out
    assert rb.verify(run, file).recounted
