"""A target that would be misread is asked about, and the headline says which rows count."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, make_blobs

import riskbound as rb
from benchmarks import generated
from riskbound.challenge import refuse_coded_classes
from riskbound.tables import ReadOptions


def table(y, seed=0):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        {"x": generator.normal(size=len(y)).round(3), "y": generator.permutation(y)}
    )


@pytest.fixture
def select(cli, tmp_path):
    def run(frame, *flags):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return cli("select", tmp_path / "t.csv", "--target=y", "--models=linear", *flags)

    return run


@pytest.mark.parametrize(
    ("others", "code", "n_rows"),
    [
        (["EU", "AS"], "NA", 80),
        (["EMEA", "APAC", "LATAM"], "NA", 3),
        (["K", "Ca", "Mg"], "Na", 3),
        (["Europe", "Asia"], "NA", 40),
        (["positive", "negative"], "null", 40),
    ],
)
def test_a_class_that_is_spelt_like_a_missing_value_is_asked_about(others, code, n_rows, select):
    frame = table(others * 80 + [code] * n_rows)
    result = select(frame)
    assert (result.status, result.out) == (2, "")
    assert f"--not-missing {code} if it is a class, or --missing {code}" in result.err
    with pytest.raises(rb.Refusal, match="if it is a class"):
        rb.select(frame, "y")
    run = rb.select(frame, "y", models="linear", read_options=ReadOptions(not_missing=(code,)))
    assert code in run.model.classes_
    assert "only rows that have a target" in select(frame, "--missing", code).out


def test_plain_missing_values_are_not_asked_about(select):
    assert select(table(["yes", "no", "NA"] * 50)).status == 0
    from_r = table(["benign", "malignant", "NA"] * 50).astype(str)
    from_r.loc[:5, "x"] = "NA"
    assert select(from_r).status == 0


def test_the_headline_says_which_rows_had_a_target(select):
    frame = table(["a", "b", None] * 100)
    limited = "on new rows (only rows that have a target, 200 of 300 here)"
    assert limited in select(frame).out
    stored = rb.select(frame, "y", models="linear").certificate.to_json()
    assert limited in str(rb.Certificate.from_json(stored)).splitlines()[0]
    surveyed = rb.survey(frame, target="y")
    assert limited in str(surveyed).splitlines()[0]
    assert all(limited in row.certificate.scope for row in surveyed.rows if row.certificate)


@pytest.mark.parametrize("codes", [np.arange(26), np.arange(1, 41), 100 + 7 * np.arange(30)])
def test_numbered_classes_are_asked_about(codes, select):
    X, y = make_blobs(np.arange(len(codes)) + 15, 4, cluster_std=4, random_state=0)
    frame = pd.DataFrame(X.round(3), columns=[*"abcd"]).assign(y=codes[y])
    result = select(frame)
    assert (result.status, result.out) == (2, "")
    assert "--task classification if they name classes" in result.err
    for call in (lambda: rb.select(frame, "y"), lambda: rb.survey(X, codes[y])):
        with pytest.raises(rb.Refusal, match="may be codes"):
            call()
    assert "this model's error" in select(frame, "--task=classification").out


def test_even_codes_are_asked_about_although_no_feature_tells_them_apart():
    with pytest.raises(rb.Refusal, match="may be codes"):
        rb.select(table(np.arange(780) % 26), "y")


@pytest.mark.parametrize("noise", [0.2, 2, 50])
@pytest.mark.parametrize("n_rows", [200, 3000])
def test_whole_quantities_are_not_asked_about(noise, n_rows):
    for seed in range(10):
        generator = np.random.default_rng(seed)
        X = generator.normal(size=(n_rows, 3))
        level = (X[:, 0] + noise * generator.normal(size=n_rows)) / np.hypot(1, noise)
        for y in (np.round(40 + 6 * level), generator.poisson(np.exp(1.5 + 0.7 * level))):
            assert refuse_coded_classes(X, y) is None
    assert refuse_coded_classes(*load_diabetes(return_X_y=True)) is None


@pytest.mark.parametrize("numbered", [False, True])
def test_copies_can_be_counted_once(numbered, select):
    X, y = generated.oversampled(np.random.default_rng(0), 400)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    once = rb.select(frame.drop_duplicates(), "y", models="linear").certificate
    frame = frame.assign(ref=np.arange(400)) if numbered else frame
    assert "--distinct" in select(frame).err
    theirs = rb.Certificate.from_json(select(frame, "--distinct", "--json").out)
    assert theirs.claims == once.claims
    assert theirs.scope == "on new rows (with copies counted once)"


def test_a_part_of_an_id_names_the_group(select):
    frame = table([0, 1] * 100).assign(file=[f"rec_S{n // 4:02}_{n % 4}" for n in range(200)])
    whole = rb.select(frame.assign(file=np.arange(200) // 4), "y", groups="file", models="linear")
    for pattern in (r"S\d+", "^(.+)_"):
        run = rb.select(frame, "y", groups="file", group_pattern=pattern, models="linear")
        assert run.certificate.claims == whole.certificate.claims
    assert (
        rb.monitor_table(run, frame.assign(y=table([0, 1] * 100, 1).y))
        .watches[0]
        .result.values.size
        == 50
    )
    assert "no part that matches" in select(frame, "--group=file", "--group-pattern=S0").err
    assert "no regular expression" in select(frame, "--group=file", "--group-pattern=(").err
    assert "Name that with --group" in select(frame, "--group-pattern=S").err
