"""Tasks that count equally, or by set shares."""

import numpy as np
import pytest

import riskbound as rb
from riskbound.plan.gate import Requirement
from tests.coverage import assert_covers

TASKS = np.repeat(["big", "small"], [180, 20])
WRONG = (TASKS == "small") * 1.0


def test_each_task_counts_once_and_the_headline_says_so():
    certificate = rb.certify_losses(WRONG, tasks=TASKS)
    assert (certificate["loss"].estimate, certificate["loss"].n) == (0.5, 200)
    assert "on new rows of 2 tasks weighted equally" in str(certificate).splitlines()[0]
    assert "set-shares" in {each.code for each in certificate.assumptions}
    assert rb.Certificate.from_json(certificate.to_json()).verify()


def test_shares():
    certificate = rb.certify_losses(WRONG, tasks=TASKS, shares={"big": 3, "small": 1})
    assert certificate["loss"].estimate == pytest.approx(0.25)
    assert "in set shares" in certificate.scope
    for shares in ({"big": 1}, {"big": 1, "small": 1, "other": 1}, {"big": 1, "small": 0}):
        with pytest.raises(ValueError, match="share"):
            rb.certify_losses(WRONG, tasks=TASKS, shares=shares)


def test_it_covers_where_pooling_the_rows_never_would():
    rng, rates = np.random.default_rng(0), np.where(TASKS == "big", 0.05, 0.6)
    samples = [rng.random(200) < rates for _ in range(100)]
    assert_covers(
        sum(rb.certify_losses(x, tasks=TASKS)["loss"].upper < 0.325 for x in samples), 100
    )
    assert all(rb.certify_losses(x)["loss"].upper < 0.325 for x in samples)


def test_one_task_is_bounded_as_plain_rows_are():
    losses = np.arange(200) % 4 == 0
    found = rb.certify_losses(losses, tasks=TASKS, by={"task": TASKS})
    plain = rb.certify_losses(losses, by={"task": TASKS})
    assert [c.upper for c in found.claims[1:]] == [c.upper for c in plain.claims[1:]]


def test_copies_within_a_group_add_nothing():
    losses = np.random.default_rng(0).random(200) < 0.3
    thrice = np.tile(np.arange(200), 3)
    grouped = rb.certify_losses(losses[thrice], tasks=TASKS[thrice], groups=thrice)
    assert grouped["loss"].upper == pytest.approx(
        rb.certify_losses(losses, tasks=TASKS)["loss"].upper
    )
    assert grouped.unit == "group"


def test_a_question_in_two_tasks_counts_once():
    losses = np.arange(50) % 5 == 0
    both = rb.certify_losses(
        np.tile(losses, 2), tasks=np.repeat(["a", "b"], 50), groups=np.tile(np.arange(50), 2)
    )
    assert both.claims == rb.certify_losses(losses).claims
    some = rb.certify_losses(WRONG, tasks=TASKS, groups=np.arange(200) % 180)["loss"]
    assert (some.estimate, some.n) == (pytest.approx(0.5), 180)


def test_the_weighting_can_turn_a_comparison():
    tasks = np.repeat(["big", "small"], [2000, 200])
    scores = {"a": (tasks == "big") & (np.arange(2200) % 4 == 0), "b": tasks == "small"}
    assert rb.compare(scores).could_be_best == ["a"]
    equal = rb.compare(scores, tasks=tasks)
    assert equal.means == pytest.approx({"b": 0.5, "a": 0.125})
    assert "b is better than a" in equal.headline
    assert "2 tasks weighted equally" in equal.headline


def test_tasks_keyed_by_id_follow_the_scores():
    scores = {"a": {"x": 1, "y": 0, "z": 0}, "b": {"z": 0, "y": 0, "x": 0}}
    assert rb.compare(scores, tasks={"z": 2, "y": 2, "x": 1}).means["a"] == 0.5


def test_a_capped_loss_is_measured_by_task_too():
    certificate = rb.certify_losses(WRONG * 8, cap=4, tasks=TASKS)
    assert certificate.provenance["measured"]["mean"] == pytest.approx(4)


def test_a_failed_gate_forecasts_a_size():
    certificate = rb.certify_losses(np.arange(200) % 4 == 0, tasks=TASKS)
    assert Requirement.parse("loss<=0.3").judge(certificate)[0].n_needed > 200


@pytest.mark.parametrize("option", [{"anytime": True}, {"time": np.arange(200)}])
def test_what_it_does_not_cover_is_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        rb.certify_losses(WRONG, tasks=TASKS, **option)


def test_a_subgroup_that_some_tasks_lack_says_so():
    tasks, is_long = np.arange(300) // 100, np.arange(300) >= 150
    certificate = rb.certify_losses(tasks == 2, tasks=tasks, by={"long": is_long})
    claim = certificate.claim("loss", subgroup="long=True")
    assert (claim.estimate, claim.note) == (0.5, "It is over the 2 tasks that have such rows")


def test_the_headline_says_that_groups_count_once_within_a_task():
    losses, tasks = np.arange(40) % 7 == 0, np.arange(40) // 20
    several = rb.certify_losses(losses, tasks=tasks, groups=np.arange(40) // 2)
    assert several.scope.endswith("weighted equally (in each task, the mean over groups)")
    shared = rb.certify_losses(losses, tasks=tasks, groups=np.arange(40) % 20)
    assert shared.scope.endswith("weighted equally")
