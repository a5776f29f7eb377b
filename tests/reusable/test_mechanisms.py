"""What each mechanism answers, and that the answers survive an analyst who overfits on purpose."""

import json
import math
from itertools import count

import numpy as np
import pytest
from scipy import stats

from riskbound import ReusableHoldout, certify
from riskbound.bounds import binomial_upper, kl_upper
from riskbound.bounds.budget import Budget
from riskbound.bounds.reuse import ladder_upper, thresholdout_upper
from riskbound.evaluation.mean_loss import mean_loss
from riskbound.reusable import BudgetSpentError
from riskbound.reusable.ledger import Record
from riskbound.reusable.mechanisms import Query, Thresholdout, choose_mechanism
from tests.coverage import assert_covers

Y = np.arange(1000) % 2


def wrong_on(n_errors, start=0):
    return np.where((start <= np.arange(1000)) & (np.arange(1000) < start + n_errors), 1 - Y, Y)


@pytest.fixture
def create(tmp_path):
    paths = (tmp_path / f"{number}.db" for number in count())
    return lambda *arguments, **options: ReusableHoldout.create(next(paths), *arguments, **options)


def test_the_ladder_shows_only_rounded_improvements(create):
    holdout = create(Y)
    answers = [holdout.submit(wrong_on(errors)) for errors in (291, 300, 400, 70, 61, 60)]
    assert [answer.estimate for answer in answers] == [0.3, None, None, 0.07, None, 0.06]
    assert answers[1].certificate is None
    assert "at most 29%" in str(answers[1])
    expected = ladder_upper(6, 1000, n_levels=100, query=6, n_improvements=2, delta=0.05)
    assert answers[-1].certificate["error"].upper == pytest.approx(expected, rel=1e-12)
    status = holdout.status()
    assert status.history == tuple(answers)
    assert status.certificate.verify()
    assert status.best == answers[5]


def test_union_answers_one_batch_and_closes(create):
    holdout, batch = create(Y, "union", n_queries=3), {"a": wrong_on(100), "b": wrong_on(57)}
    with pytest.raises(ValueError, match="at most 3"):
        holdout.submit_batch({str(k): wrong_on(k) for k in range(4)})
    with pytest.raises(ValueError, match="c: y_pred has 5 rows"):
        holdout.submit_batch(batch | {"c": Y[:5]})
    answers = holdout.submit_batch(batch)
    assert answers["b"].claim.upper == pytest.approx(binomial_upper(57, 1000, delta=0.025))
    assert all(answer.is_repeat for answer in holdout.submit_batch(batch).values())
    with pytest.raises(BudgetSpentError, match="one batch"):
        holdout.submit_batch(batch | {"c": Y})
    assert holdout.status().certificate.verify()


def test_models_of_one_batch_that_agree_on_these_rows_each_have_a_claim(create):
    holdout = create(Y, "union")
    for _ in range(2):
        answers = holdout.submit_batch({"a": Y, "b": Y})
        assert [answer.title for answer in answers.values()] == ["query 1 (a)", "query 2 (b)"]


def test_split_gives_each_row_to_one_query_and_mixes_a_sorted_file(create):
    y = np.sort(Y)
    ids = np.random.default_rng(1).permutation(1000)
    holdout = create(y, "split", n_queries=7, ids=ids)
    # Each is wrong on the first class alone, and differs from the others in a spare class.
    claims = [holdout.submit(np.where(y, 1, 2 + k), ids=ids).claim for k in range(7)]
    assert sum(claim.n for claim in claims) == 1000
    assert sum(claim.inputs["n_errors"] for claim in claims) == 500
    assert len({claim.inputs["n_errors"] for claim in claims}) > 2
    for claim in claims:
        assert claim.upper == pytest.approx(
            binomial_upper(claim.inputs["n_errors"], claim.n, delta=0.05 / 7)
        )
    with pytest.raises(BudgetSpentError, match="all 7 of its queries"):
        holdout.submit(y, ids=ids)
    assert holdout.submit(np.where(y, 1, 2), ids=ids).is_repeat


class Script:
    """Uniform numbers that make each Laplace draw a given multiple of its scale."""

    def __init__(self, *multiples):
        pairs = [(max(-each, 0), max(each, 0)) for each in multiples]
        self.left = [-math.expm1(-size) for pair in pairs for size in pair]

    def random(self):
        return self.left.pop(0)


def test_thresholdout_is_algorithm_9_and_keeps_its_threshold_between_processes(create):
    settings = {"threshold": 0.05, "noise": 0.01, "n_overfits": 2}
    path = create(Y, "thresholdout", **settings).path

    def ask(errors, *multiples):
        script = Script(*multiples)
        answer = ReusableHoldout.open(path, generator=script).submit(
            wrong_on(errors), train_error=0.1
        )
        assert not script.left
        return answer

    # The threshold becomes 0.05 + 2 * 0.01 * 1.5 = 0.08, and each comparison adds 0.04 * 0.5.
    echoed = ask(199, 1.5, 0.5)
    assert (echoed.estimate, ask(198, 0.5).estimate) == (0.1, 0.1)
    noisy = ask(201, 0.5, 1.234, -1)  # and now it becomes 0.03
    assert noisy.estimate == 0.2134
    assert ask(129, 0).estimate == 0.1
    assert ask(69, 0, -9, 0).estimate == 0
    for answer, is_overfit in ((echoed, False), (noisy, True)):
        expected = thresholdout_upper(
            answer.estimate, 1000, is_overfit=is_overfit, **settings, delta=0.05 / 100
        )
        assert answer.claim.upper == pytest.approx(expected)
    with pytest.raises(BudgetSpentError, match="2 of its noisy answers"):
        ask(5)
    assert ask(201).estimate == noisy.estimate  # no fresh noise to average away
    status = ReusableHoldout.open(path).status()
    assert (status.queries_left, status.overfits_left) == (0, 0)
    assert "0.08" not in json.dumps(status.to_dict()) + repr(status)


def test_thresholdout_says_what_its_guarantee_is_worth(create):
    holdout = create(Y, "thresholdout")
    assert "says nothing" in holdout.describe()
    assert holdout.outlook()["a noisy test score"].upper > 0.5


@pytest.mark.parametrize("mechanism", ["ladder", "union", "split"])
def test_the_outlook_is_what_a_query_gets(create, mechanism):
    holdout = create(Y, mechanism, n_queries=1)
    expected = next(iter(holdout.outlook(0.2).values()))
    assert holdout.submit(wrong_on(200)).claim == expected


def test_accuracy_and_regression(create):
    claim = create(Y, metric="accuracy").submit(wrong_on(95)).certificate["accuracy"]
    assert (claim.estimate, claim.lower) == pytest.approx((0.9, 1 - 0.1304014480802684))
    claim = create([1.5, 2.5] * 50, "union", cap=4).submit([2.5, 99] * 50).certificate["capped_mae"]
    assert claim.upper == pytest.approx(4 * kl_upper(2.5 / 4, 100, delta=0.05))


@pytest.mark.parametrize("mechanism", ["ladder", "union", "split"])
def test_copies_within_a_group_count_once(create, mechanism):
    once = create(Y, mechanism, groups=np.arange(1000)).submit(wrong_on(300))
    holdout = create(Y.repeat(3), mechanism, groups=np.arange(1000).repeat(3))
    assert holdout.submit(wrong_on(300).repeat(3)).claim == once.claim


def test_groups_that_are_partly_wrong_do_not_count_as_coin_flips(create):
    holdout = create(Y, "union", groups=np.arange(1000) % 500)
    claim = holdout.submit(wrong_on(301)).claim
    assert (claim.theorem, claim.n, claim.estimate) == ("kl", 500, pytest.approx(0.301))


def vote_of_the_lucky(score, generator, n_rows, n_queries):
    """Submit random predictions, and return the vote of those that seemed to beat a coin."""
    guesses = generator.integers(2, size=(n_queries, n_rows))
    lucky = [guess for guess in guesses if (shown := score(guess)) is not None and shown < 0.5]
    return (np.mean(lucky or guesses, axis=0) > 0.5).astype(int)


def test_the_attack_breaks_a_plain_holdout():
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=1000)
    vote = vote_of_the_lucky(lambda guess: np.mean(guess != y), generator, 1000, 200)
    assert certify(y, vote)["error"].upper < 0.45  # the labels are coin flips: the truth is 0.5


@pytest.mark.parametrize("mechanism", ["ladder", "split"])
def test_the_attack_fails(create, mechanism):
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=1000)
    holdout = create(y, mechanism, n_queries=201)
    holdout.submit(vote_of_the_lucky(lambda g: holdout.submit(g).estimate, generator, 1000, 200))
    certificate = holdout.status().certificate
    assert min(claim.upper for claim in certificate.claims) >= 0.5
    assert certificate.verify()


def climb(mechanism, generator, n_queries):
    """Flip a few rows at a time, and keep what is shown to help. Return the best record."""
    losses, last, best = generator.integers(2, size=mechanism.n).astype(float), None, None
    for number in range(1, n_queries + 1):
        tried = np.abs(losses - (generator.random(mechanism.n) < 0.1))
        # Understating the training error draws a noisy test score out of Thresholdout.
        value, is_hit, state = mechanism.step(Query(number, tried, last, 1, 0.0, generator))
        last = Record(
            number, "", None, b"", value, is_hit, (last.n_hits if last else 0) + is_hit, state
        )
        if value is not None and (best is None or value < best.value):
            losses, best = tried, last
    return best, losses


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ladder", {"n_levels": 60}),
        ("thresholdout", {"n_overfits": 100, "threshold": 1e-3, "noise": 1e-3}),
    ],
)
def test_hill_climbing_overfits_the_rows_but_not_the_bound(name, settings):
    facts = {"n": 60, "budget": Budget.of(0.05), "loss": mean_loss("error")}
    mechanism, generator = choose_mechanism(name, settings, **facts), np.random.default_rng(0)
    runs = [climb(mechanism, generator, 100) for _ in range(40)]
    assert_covers(sum(mechanism.claim(best).upper < 0.5 for best, _ in runs), 40)
    assert sum(binomial_upper(losses.sum(), 60, delta=0.05) < 0.5 for _, losses in runs) > 30


def test_thresholdout_covers_a_training_error_that_just_slips_under_the_threshold():
    facts = {"n": 10**6, "budget": Budget.of(0.2), "loss": mean_loss("error")}
    mechanism = Thresholdout(**facts, n_queries=1, n_overfits=1, threshold=0.05, noise=0.01)
    generator, misses = np.random.default_rng(0), 0
    for gap in (0.04, 0.1, 0.15):
        means = stats.binom.rvs(10**6, 0.5, size=(100, 1), random_state=generator) / 10**6
        for mean in means:
            value, is_hit, state = mechanism.step(Query(1, mean, None, 1, 0.5 - gap, generator))
            misses += mechanism.claim(Record(1, "", None, b"", value, is_hit, 0, state)).upper < 0.5
    assert misses > 0
    assert_covers(misses, 300, delta=0.2)
