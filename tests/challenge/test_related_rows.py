"""Related rows are refused, or cautioned; independent ones are left alone."""

import shlex

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import riskbound as rb
from benchmarks import generated
from benchmarks.audit import untold
from benchmarks.challenge import independent_table, review
from tests.coverage import assert_covers


def make(kind, n=400, seed=0):
    return kind(np.random.default_rng(seed), n)


def select(cli, tmp_path, X, y, *flags):
    pd.DataFrame(X).rename(
        columns=lambda name: f"x{name}" if isinstance(name, int) else name
    ).assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    return cli("select", tmp_path / "t.csv", "--target", "y", "--models", "linear", *flags)


def name(kind):
    return kind.__name__


@pytest.mark.parametrize("kind", generated.RELATED, ids=name)
def test_related_rows_are_refused_in_python_and_by_the_command(kind, cli, tmp_path):
    X, y = make(kind)
    assert review(X, y)[0] == "refused"
    result = select(cli, tmp_path, X, y)
    assert (result.status, result.out) == (2, "")
    assert "--independent" in result.err


@pytest.mark.parametrize("kind", generated.INDEPENDENT, ids=name)
def test_independent_rows_are_not_refused_shuffled_or_sorted(kind):
    tables = [independent_table(kind, n, seed) for n in (60, 300) for seed in range(4)]
    assert "refused" not in [review(*table)[0] for table in tables]


@pytest.mark.parametrize("table", ["iris", "wine", "breast_cancer", "diabetes"])
def test_scikit_learns_tables_pass(table):
    assert review(*getattr(datasets, f"load_{table}")(return_X_y=True))[0] == "passed"


def test_a_refusal_gives_both_losses_and_the_ways_on():
    search = rb.CertifiedSearch(KNeighborsClassifier(1))
    both = r"is [\d.]+% on a random split, but \d\d.\d% when near copies are kept together"
    with pytest.raises(rb.Refusal, match=rf"{both}.*groups.*time.*independent=True"):
        search.fit(*make(generated.patients))
    assert not hasattr(search, "certificate_")


def test_a_mild_breach_stands_beside_the_headline_and_is_kept():
    search = rb.CertifiedSearch(KNeighborsClassifier()).fit(*datasets.load_digits(return_X_y=True))
    stored = rb.Certificate.from_json(search.certificate_.to_json())
    assert "when runs of rows are kept together" in str(stored).splitlines()[1]
    assert stored.cautions[0].lead in rb.report.render_report(stored)
    assert stored.cautions[0].lead in stored._repr_html_()


def test_the_users_word_skips_the_checks_on_the_record(cli, tmp_path):
    X, y = make(generated.patients)
    ours = rb.CertifiedSearch(DummyClassifier(), independent=True).fit(X, y).certificate_
    theirs = rb.Certificate.from_json(select(cli, tmp_path, X, y, "--independent", "--json").out)
    for certificate in (ours, theirs):
        assert "declared-independent" in [each.code for each in certificate.assumptions]


def test_the_true_groups_are_a_way_on_and_finer_ones_are_not():
    X, y, patients = generated._visits(np.random.default_rng(0), 600, 6, 0.1)
    search = rb.CertifiedSearch(KNeighborsClassifier(1))
    assert search.fit(X, y, groups=patients).certificate_["error"].upper > 0.3
    with pytest.raises(rb.Refusal, match="near copies"):
        search.fit(X, y, groups=np.arange(600) // 2 + 1000 * patients)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, pl.DataFrame, sparse.csr_array, list])
def test_copies_are_seen_in_any_container_and_can_be_counted_once(form):
    X, y = make(generated.oversampled)
    search = rb.CertifiedSearch(KNeighborsClassifier(1))
    with pytest.raises(rb.Refusal, match=r"are copies of others.*copy_groups"):
        search.fit(form(X), y)
    search.fit(form(X), y, groups=rb.copy_groups(form(X), y))
    assert search.certificate_["error"].n == np.ceil(0.3 * len(np.unique(X, axis=0)))


def test_copies_of_raw_texts_are_seen():
    X, y = make(generated.oversampled_texts)
    with pytest.raises(rb.Refusal, match="copies"):
        rb.CertifiedSearch(make_pipeline(CountVectorizer(), LogisticRegression())).fit(list(X), y)


def test_a_frame_gets_the_commands_check_of_named_ids():
    X, y = make(generated.rare_class)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(patient_id=np.arange(400) // 4)
    with pytest.raises(rb.Refusal, match="'patient_id' looks like an id"):
        rb.CertifiedSearch(DummyClassifier()).fit(frame, y)


def test_an_id_counts_although_it_is_dropped(cli, tmp_path):
    X, y = make(generated.loose_patients_with_a_number)
    assert "--group Akte" in select(cli, tmp_path, X, y, "--drop", "Akte").err


def test_the_suggested_part_of_an_id_is_a_way_on(cli, tmp_path):
    X, y = make(generated.loose_patients_in_a_name)
    advice = select(cli, tmp_path, X, y).err.partition("pass ")[2].partition(". If the")[0]
    flags = [word for word in shlex.split(advice) if word != "and"]
    assert " groups (mean over " in select(cli, tmp_path, X, y, *flags).out


def test_the_suggested_part_of_an_id_is_the_patient_and_not_the_visit():
    for seed in range(4):
        X, y, units = generated._visits(np.random.default_rng(seed), 480, 8, 0.6, n_columns=10)
        names = [f"P{unit}_V{row // 2}_{row % 2}" for row, unit in enumerate(units)]
        frame = pd.DataFrame(X).assign(rec=names, y=y).sample(frac=1, random_state=0)
        with pytest.raises(rb.Refusal, match=f"480 rows hold {len(set(units))} values"):
            rb.select(frame, "y")
        with pytest.raises(rb.Refusal, match="Part of column 'rec'"):
            rb.select(frame, "y", groups="rec", group_pattern="^(.+)_")


@pytest.mark.parametrize("method", [rb.CrossValidation(), rb.Compression(), rb.Privacy()], ids=str)
def test_every_method_gets_the_checks(method):
    with pytest.raises(rb.Refusal, match="copies"):
        rb.CertifiedSearch(LogisticRegression(), method=method).fit(*make(generated.oversampled))


def test_survey_gets_the_checks():
    with pytest.raises(rb.Refusal, match=r"^\d+ of the 400 rows are copies"):
        rb.survey(*make(generated.oversampled))


def test_a_private_method_shows_the_checks_no_secret_row():
    X, y = make(generated.gaussian)
    search = rb.CertifiedSearch(DummyClassifier(), method=rb.Privacy(test_size=0.6))
    secret = search.fit(X, y).test_indices_
    X[secret], y[secret] = (
        X[secret[np.arange(len(secret)) % 30]],
        y[secret[np.arange(len(secret)) % 30]],
    )
    assert not search.fit(X, y).certificate_.cautions
    with pytest.raises(rb.Refusal, match="copies"):
        rb.CertifiedSearch(DummyClassifier()).fit(X, y)


@pytest.mark.parametrize("as_cv", [list, iter, "predefined"])
@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_folds_that_know_of_groups_refute_the_bound(as_cv, scoring):
    # Raw texts, in which only the user's folds show the writers.
    generator = np.random.default_rng(0)
    writers = generator.permutation(400) // 5
    texts = [f"signed w{writer} note n{row}" for row, writer in enumerate(writers)]
    y = generator.integers(2, size=80)[writers]
    pairs = GroupKFold(4).split(texts, y, writers)
    cv = PredefinedSplit(writers % 4) if as_cv == "predefined" else as_cv(pairs)
    model = make_pipeline(CountVectorizer(), LogisticRegression())
    search = rb.CertifiedSearch(model, {"logisticregression__tol": [1e-3, 1e-4]}, scoring=scoring)
    with pytest.raises(rb.Refusal, match=r"folds given as cv.* is [456]\d.\d%"):
        search.set_params(cv=cv).fit(texts, y)
    assert search.set_params(cv=list(KFold(4).split(texts))).fit(texts, y).certificate_.verify()


@pytest.mark.parametrize(
    "copy",
    [
        lambda y: y,
        lambda y: np.where(y, "paid", "open"),
        lambda y: 3.5 - y,
        lambda y: np.r_[1 - y[0], y[1:]],
        lambda y: np.r_[[np.nan] * 9, y[9:]],
    ],
)
def test_a_column_that_copies_the_target_is_named(copy, cli, tmp_path):
    X, y = make(generated.moons)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(status=copy(y))
    assert "'status' is the target under another name" in select(cli, tmp_path, frame, y).err
    assert select(cli, tmp_path, frame, y, "--drop", "status").status == 0
    with pytest.raises(rb.Refusal, match="'status' is the target"):
        rb.CertifiedSearch(DummyClassifier()).fit(frame, y)
    without = make_pipeline(make_column_transformer(("passthrough", ["a"])), DummyClassifier())
    assert rb.CertifiedSearch(without).fit(frame, y).certificate_.verify()


@pytest.mark.parametrize("copy", [lambda y: 32 + 1.8 * y, np.log, lambda y: -np.round(y)])
def test_a_quantity_on_another_scale_copies_the_target(copy, cli, tmp_path):
    X, y = make(generated.heavy_tails)
    frame = pd.DataFrame(X).assign(again=copy(y))
    assert "'again' is the target" in select(cli, tmp_path, frame, y).err


def test_a_leak_is_found_in_a_wide_table_and_after_a_shuffle():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(200, 2000)), generator.integers(3, size=200)
    X[:, 777] = np.array([5, -1, 2])[y]
    with pytest.raises(rb.Refusal, match="Column 777 is the target"):
        rb.CertifiedSearch(DummyClassifier()).fit(X, y)
    X, y = generated._shuffled(generator, *make(generated.sorted_with_a_reference))
    with pytest.raises(rb.Refusal, match="Column 0 numbers the rows class by class"):
        rb.CertifiedSearch(DummyClassifier()).fit(X, y)


@pytest.mark.parametrize(
    "fill", [lambda n: np.arange(n) % 2 + 1.0, lambda n: np.sqrt(np.arange(n))]
)
def test_a_column_that_fixes_the_target_is_named_under_the_headline(fill):
    X, y = make(generated.moons)
    frame = pd.DataFrame(X).assign(days=np.where(y, fill(400), np.nan), y=y)
    said = str(rb.select(frame, "y", models="linear").certificate).splitlines()[1]
    assert said.startswith("Column 'days' alone gives the target.")


def test_a_row_number_that_the_model_leaves_out_is_harmless(cli, tmp_path):
    X, y = independent_table(generated.moons, 400, seed=1)
    assert select(cli, tmp_path, pd.DataFrame(X).assign(ref=np.arange(400)), y).status == 0


def test_a_sorted_target_does_not_give_everyone_one_unlucky_split():
    """At 847 rows, seed 0's split of a sorted table made a constant model miss 59% of the time."""
    generator, n_missed = np.random.default_rng(0), 0
    for _ in range(200):
        y = np.sort(generator.random(847) < 0.3)
        search = rb.CertifiedSearch(DummyClassifier(), independent=True)
        n_missed += search.fit(generator.normal(size=(847, 1)), y).certificate_["error"].upper < 0.3
    assert_covers(n_missed, 200)
    assert search.certificate_.provenance["seed"] == 0
    assert "hash of the rows" in str(search.certificate_)


def test_a_slice_of_the_audit_of_untold_relatives():
    populations = [generated.loose_patients_in_order, generated.jittered, generated.random_walks]
    runs = untold.audit([400], 8, populations=populations)
    assert_covers(runs.missed.sum(), len(runs))
