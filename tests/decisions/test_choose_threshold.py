"""Choosing a threshold from outputs, and certifying a fixed one."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import riskbound as rb
from benchmarks.audit.summary import too_many_misses
from benchmarks.audit.thresholds import TARGETS, audit
from riskbound.bounds.cutoff import allowed_misses
from riskbound.decisions.digits import in_gap, just_above, just_below
from riskbound.decisions.goal import Goal
from riskbound.decisions.threshold import certify_threshold
from riskbound.evaluation.question import Question
from riskbound.metrics import METRICS, Outputs
from riskbound.sampling import make_design


def sample(n=1_000, seed=0, gap=3.0):
    generator = np.random.default_rng(seed)
    y = (generator.random(n) < 0.3).astype(int)
    return y, special.expit(2 * (generator.normal(size=n) + gap * (y - 0.5)))


Y, SCORES = sample()


def test_a_slice_of_the_audit():
    """A valid method fails this at most once in 1,000."""
    runs = audit([200], 3)
    assert set(runs["method"][runs["claimed"]]) == set(TARGETS)
    assert too_many_misses(runs, 0.001) == []


@pytest.mark.parametrize("n_positives", [61, 100, 1_000])
def test_recall_takes_the_boldest_order_statistic(n_positives):
    """With uniform scores, the chance of a miss is a binomial tail."""
    y, scores = [0] + [1] * n_positives, np.arange(-1, n_positives)
    chosen = rb.choose_threshold(y, scores, "recall>=95%")
    rank, delta = int(chosen.threshold), chosen.certificate["recall"].delta
    assert delta == 0.045
    assert stats.binom.cdf(rank, n_positives, 0.05) <= delta
    assert stats.binom.cdf(rank + 1, n_positives, 0.05) > delta


def test_specificity_flags_none_of_a_tie_and_recall_all_of_it():
    y, scores = [0] * 100 + [1] * 100, [0.2] * 50 + [0.35] * 100 + [0.9] * 50
    assert rb.choose_threshold(y, scores, "specificity>=90%").threshold == 0.350004
    assert rb.choose_threshold(y, scores, "recall>=90%").threshold == 0.349996


def test_the_other_class_cannot_move_an_order_statistic():
    """That is why its plain binomial claim holds."""
    for require, other in (("recall>=90%", 0), ("specificity>=90%", 1)):
        chosen = rb.choose_threshold(Y, SCORES, require)
        near = np.where(other == Y, chosen.threshold + np.linspace(-1e-5, 1e-5, Y.size), SCORES)
        assert rb.choose_threshold(Y, near, require).threshold == chosen.threshold
        assert [c.theorem for c in chosen.certificate.claims][:2] == ["cutoff", "binomial"]


@pytest.mark.parametrize(
    ("require", "options"),
    [
        ("precision>=80%", {}),
        ("npv>=95%", {"learning": sample(seed=1)}),
        (["recall>=80%", "specificity>=80%"], {}),
        (["recall>=60%", "specificity>=60%", "precision>=60%"], {}),
        ("recall>=80%", {"groups": np.arange(Y.size) // 2}),
        (["recall[*]>=60%", "recall>=80%"], {"by": np.arange(Y.size) % 3, "metrics": "error"}),
        ("accuracy>97%", {"abstain": True}),
    ],
)
def test_requirements_are_met_and_no_plain_binomial_is_claimed(require, options):
    certificate = rb.choose_threshold(Y, SCORES, require, **options).certificate
    assert rb.Certificate.from_json(certificate.to_json()).verify()
    assert rb.check_requirements(certificate, require).passed
    assert sum(claim.delta for claim in certificate.claims) >= 0.0449
    plain = {claim.metric for claim in certificate.claims if claim.theorem == "binomial"}
    assert plain == ({"specificity"} if "by" in options else set())


def test_a_walk_stops_at_its_first_failure():
    y, scores = [1] * 40 + [0] * 4 + [1] * 400, np.arange(444)[::-1]
    goal, design = Goal.of("precision>=90%"), make_design(444)

    def choose(walk):
        outputs = Outputs(np.array(y), None, scores)
        return certify_threshold(goal, Question(metrics=[]), outputs, design, walk).threshold

    assert choose([404, 400, 0]) == 404
    assert choose([404, 0]) == choose([]) == 0
    with pytest.raises(rb.NotCertified):
        choose([400, 0])


def test_learning_rows_give_a_bolder_threshold_and_must_be_other_rows():
    scanned = rb.choose_threshold(Y, SCORES, "precision>=90%")
    walked = rb.choose_threshold(Y, SCORES, "precision>=90%", learning=sample(seed=1))
    assert walked.threshold < scanned.threshold
    both = [np.concatenate(pair) for pair in zip((Y, SCORES), sample(seed=1), strict=True)]
    with pytest.raises(rb.Refusal, match="the rows that certify"):
        rb.choose_threshold(Y, SCORES, "precision>=90%", learning=both)


def test_everyones_share_does_not_depend_on_the_subgroups_found():
    for require in ("recall[*]>=50%", ["recall>=50%", "recall[by=0]>=50%"]):
        found = (rb.choose_threshold(Y, SCORES, require, by=np.arange(Y.size) % k) for k in (2, 4))
        first, second = ([c.delta for c in f.certificate.claims if not c.subgroup] for f in found)
        assert first == second


@pytest.mark.parametrize("require", ["recall>=90%", "specificity>=90%", "precision>=80%"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_headline_has_the_very_threshold_that_was_counted(require, dtype):
    scores = special.expit(40 * (SCORES - 0.2)).astype(dtype)  # they crowd against 1
    chosen = rb.choose_threshold(Y, scores, require)
    printed = float(re.search(r"at a score of (\S+) or more", str(chosen))[1])
    assert printed == chosen.threshold
    assert chosen.certificate["precision"].n == np.sum(scores >= printed)


@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=4, unique=True), st.booleans())
def test_a_short_threshold_divides_the_scores_as_meant(values, are_adjacent):
    levels = np.unique([*values, *np.nextafter(values, np.inf)[: int(are_adjacent)]])
    for at in range(levels.size + 1):
        rounders = [in_gap] + [just_below] * (at < levels.size) + [just_above] * (at > 0)
        assert {int(np.sum(levels < each(levels, at))) for each in rounders} == {at}


def test_one_class_against_the_rest():
    truth = np.where(Y, "cat", np.where(np.arange(Y.size) % 2, "dog", "owl"))
    columns = np.column_stack([SCORES, (1 - SCORES) / 2, (1 - SCORES) / 2])
    expected = rb.choose_threshold(Y, SCORES, "recall>=90%")
    for scores in (SCORES, columns):
        assert (
            rb.choose_threshold(truth, scores, "recall(Cat)>=90%").threshold == expected.threshold
        )
        fixed = rb.certify(truth, y_score=scores, threshold=expected.threshold, pos_label="cat")
        assert [c.estimate for c in fixed.claims] == [
            c.estimate for c in expected.certificate.claims
        ]
    with pytest.raises(rb.Refusal, match="Name one with pos_label"):
        rb.choose_threshold(truth, columns, "recall>=90%")
    with pytest.raises(rb.Refusal, match="about all the classes"):
        rb.certify(truth, y_score=columns, threshold=0.5, pos_label="cat", metrics="error")


def test_abstention_reads_three_forms_alike():
    options = {"require": "error<=3%", "abstain": True}
    found = [
        rb.choose_threshold(Y, SCORES, **options),
        rb.choose_threshold(Y, np.column_stack([1 - SCORES, SCORES]), **options),
        rb.choose_threshold(Y, np.maximum(SCORES, 1 - SCORES), y_pred=SCORES > 0.5, **options),
    ]
    assert len({each.threshold for each in found}) == 1
    is_answered = np.maximum(SCORES, 1 - SCORES) >= found[0].threshold
    fixed = rb.certify(Y, y_score=SCORES, threshold=found[0].threshold, abstain=True)
    for certificate in (found[0].certificate, fixed):
        assert certificate["answered"].estimate == pytest.approx(is_answered.mean())
        wrong = ((SCORES > 0.5) != Y)[is_answered].mean()
        assert certificate["answered_error"].estimate == pytest.approx(wrong)


@pytest.mark.parametrize("options", [{}, {"anytime": True}, {"time": np.arange(Y.size)}])
def test_a_fixed_threshold_gives_the_claims_of_its_predictions(options):
    fixed = rb.certify(Y, y_score=SCORES, threshold=0.4, two_sided=True, **options)
    metrics = ["recall", "specificity", "precision"]
    plain = rb.certify(Y, 1 * (SCORES >= 0.4), metrics=metrics, two_sided=True, **options)
    assert fixed.claims == plain.claims
    assert "score of 0.4 or more" in fixed.scope


def test_with_groups_the_headline_names_what_is_drawn_and_cautions_on_size():
    groups = np.where(np.arange(Y.size) < 500, np.arange(Y.size), 500 + np.arange(Y.size) % 5)
    scores = np.where(groups < 500, SCORES, SCORES / 20)
    certificate = rb.choose_threshold(
        Y, scores, "recall>=80%", groups=groups, per="group"
    ).certificate
    assert certificate["recall"].n == len(set(groups[Y == 1]))
    assert "precision over one random row of each" in certificate.scope
    assert "Pooled over rows, recall" in certificate.cautions[0].explanation


@pytest.mark.parametrize("metric", [m for m in METRICS.values() if m.task != "regression"], ids=str)
def test_a_further_metric_is_bounded_at_every_threshold_or_refused(metric):
    try:
        chosen = rb.choose_threshold(Y, SCORES, "precision>=80%", metrics=metric)
    except rb.Refusal as refusal:
        assert "no bound at a threshold" in str(refusal)  # noqa: PT017
        return
    assert chosen.certificate.verify()
    claims = [claim for claim in chosen.certificate.claims if claim.metric == metric.name]
    assert claims
    assert metric.needs != "predictions" or claims[0].theorem.startswith("threshold-")


def test_too_few_rows_says_how_many_would_do():
    with pytest.raises(
        rb.NotCertified, match="takes 61 rows of class 1, and there are 60"
    ) as error:
        rb.choose_threshold([0, 1] * 60, range(120), "recall>=95%")
    assert error.value.n_needed == 140

    def needed(n_rows, seed):
        try:
            rb.choose_threshold(*sample(n_rows, seed), "precision>=97%")
        except rb.NotCertified as refusal:
            return refusal.n_needed
        return 0

    sizes = [needed(300, seed) for seed in range(10)]
    assert min(sizes) > 300
    assert sum(needed(size, 10 + seed) == 0 for seed, size in enumerate(sizes)) >= 7
    assert sum(needed(size // 6, 10 + seed) == 0 for seed, size in enumerate(sizes)) <= 5


@pytest.mark.parametrize(
    ("scores", "require", "words"),
    [
        (sample(gap=0.5)[1], ["recall>=90%", "specificity>=90%"], "better model"),
        (-SCORES, "precision>=90%", "run the wrong way"),
        (SCORES, ["recall>=90%", "roc_auc>=0.999"], "fails another requirement"),
    ],
)
def test_what_more_rows_cannot_mend(scores, require, words):
    with pytest.raises(rb.NotCertified, match=words) as error:
        rb.choose_threshold(Y, scores, require)
    assert error.value.n_needed is None


def test_a_useless_threshold_is_cautioned():
    certificate = rb.choose_threshold(Y, 0 * Y, "recall>=90%").certificate
    assert "flags every tested row" in certificate.cautions[0].lead
    certificate = rb.choose_threshold(Y, SCORES, "recall(0)>=80%").certificate
    assert "wrong way" in certificate.cautions[0].lead


def test_no_curve_is_drawn_for_a_sample_of_another_mix():
    for options, has_curve in (({}, True), ({"prevalence": 0.02}, False)):
        certificate = rb.certify(Y, y_score=SCORES, threshold=0.5, **options)
        assert ("trade_off" in certificate.trail) == has_curve


@pytest.mark.parametrize(
    ("require", "options", "words"),
    [
        ("error<=5%", {}, "add abstain"),
        ("recall>=90%", {"abstain": True}, "needs a limit on the error"),
        ("recall<=90%", {}, "wrong way"),
        ("recall>=90", {}, "add %"),
        ("recall>=100%", {}, "perfection"),
        ("recall(0)>=90%", {"pos_label": 1}, "several are named"),
        ("recall[*]>=90%", {}, "subgroups are: none"),
        ("recall>=90%", {"y_pred": Y}, "makes the predictions"),
        ("error<=5%", {"abstain": True, "y_pred": SCORES > 0.5}, "one class's probability"),
        ("error<=5%", {"abstain": True, "metrics": "f1"}, "declines rows"),
        ("precision>=90%", {"learning": SCORES}, "must be"),
    ],
)
def test_bad_requests_are_refused(require, options, words):
    with pytest.raises(rb.Refusal, match=words) as error:
        rb.choose_threshold(Y, SCORES, require, **options)
    assert not isinstance(error.value, rb.NotCertified)


@pytest.mark.parametrize(
    ("design", "question"),
    [({"anytime": True}, {}), ({"time": np.arange(Y.size)}, {}), ({}, {"two_sided": True})],
)
def test_what_has_no_proof_is_refused(design, question):
    asked, design = Question(metrics=[], **question), make_design(Y.size, **design)
    with pytest.raises(rb.Refusal, match="fix a threshold on other rows"):
        certify_threshold(Goal.of("recall>=90%"), asked, Outputs(Y, None, SCORES), design)


@pytest.mark.parametrize(
    ("require", "gained"),
    [("recall>=90%", "specificity"), ("precision>=85%", "recall"), ("error<=5%", "answered")],
)
def test_the_selection_score_foretells_what_certifying_leaves(require, gained):
    goal = Goal.of(require, abstain=gained == "answered")

    def score(gap):
        y, scores = sample(4_000, 1, gap)
        return goal.score(Outputs(y, 1 * (scores > 0.5), np.c_[1 - scores, scores], [0, 1]), 1_000)

    assert score(0) < score(0.5) < score(2.5) < score(3)
    options = {"abstain": goal.abstain, "learning": sample(4_000, 1, 2.5)}
    found = [rb.choose_threshold(*sample(1_000, s, 2.5), require, **options) for s in range(2, 12)]
    left = np.mean([each.certificate[gained].estimate for each in found])
    assert score(2.5) == pytest.approx(left, abs=0.05)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("target", ["recall>=80%", "specificity>=80%", "precision>=85%"])
def test_tied_rows_keep_their_side_when_another_batch_moves_their_last_digits(target, kind):
    generator, chances = np.random.default_rng(0), np.array([0.02, 0.1, 0.3, 0.5, 0.93, 0.97], kind)
    scores = np.tile(chances, 200)
    y = generator.random(scores.size) < scores
    step = np.spacing(chances)
    scores[:12] += np.concatenate([step, -step])
    y[:12] = target.startswith(("recall", "precision"))
    threshold = rb.choose_threshold(y, scores, target).threshold
    low, high = ((chances + side * 3 * step).astype(float) >= threshold for side in (-1, 1))
    assert low.tolist() == high.tolist()


def test_finely_rounded_scores_still_leave_a_threshold_between_any_two():
    scores = np.repeat(0.5 + np.arange(5_000) * 1e-7, 2)
    chosen = rb.choose_threshold(np.arange(scores.size) % 2, scores, "recall>=50%")
    assert chosen.certificate["recall"].estimate < 0.515


@pytest.mark.parametrize("target", ["precision>=97%", "precision>=99.9%"])
def test_a_shortfall_that_gives_a_measured_figure_warns_of_a_second_try(target):
    with pytest.raises(rb.NotCertified, match=r"measured .* A second try"):
        rb.choose_threshold(*sample(gap=1.5), target)


@pytest.mark.parametrize(("require", "pinned"), [("recall>=80%", 1), ("specificity>=90%", 0)])
def test_predictive_values_count_the_errors_that_the_order_statistic_was_allowed(require, pinned):
    """Ties leave it fewer errors than that, and the count that it saw has no bound."""
    scores = SCORES.round(1)
    chosen = rb.choose_threshold(Y, scores, require, metrics="npv")
    is_wrong, target = (scores >= chosen.threshold) != Y, chosen.certificate.claims[0]
    classes = [[int(is_wrong[label == Y].sum()), int(np.sum(label == Y))] for label in (0, 1)]
    allowed = allowed_misses(target.n, target.inputs["limit"], delta=target.delta)
    assert classes[pinned][0] < allowed
    classes[pinned][0] = allowed
    for metric, own in (("precision", 1), ("npv", 0)):
        inputs = chosen.certificate[metric].inputs
        assert (inputs["own"], inputs["others"]) == (classes[own], classes[1 - own])


@pytest.mark.parametrize("require", ["recall[*]>=80%", "recall[site=1]>=80%"])
def test_a_subgroups_order_statistic_leaves_precision_to_the_bands(require):
    by = {"site": np.arange(len(Y)) % 2}
    claims = rb.choose_threshold(Y, SCORES, require, by=by).certificate.claims
    assert {claim.theorem for claim in claims if claim.metric == "precision"} == {"threshold-ratio"}
