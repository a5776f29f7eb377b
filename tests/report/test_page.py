"""What the page says."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest

import riskbound as rb
from riskbound.certificate.assumptions import SAME_PERIOD
from riskbound.certificate.view import View
from riskbound.report import render_report, sections


def words(page):
    body = page[page.index("<body") :]
    return " ".join(html.unescape(re.sub(r"</?(strong|bdi|a)\b.*?>", "", body)).split())


def certificate(n_errors=5, n=171, **options):
    return rb.certify([0] * n, [1] * n_errors + [0] * (n - n_errors), **options)


def test_it_opens_with_the_guarantee_rounded_outward():
    certified = certificate()
    assert 0.0604 < certified["error"].upper < 0.06051
    page = words(render_report(certified))
    assert "<h1>With 95% confidence, this model's error on new rows is at most 6.1%.</h1>" in page
    assert 'class="caution"' not in page
    for fact in ("2.9%, n = 171", certified.provenance["data_sha256"], *certified.assumptions):
        assert fact in page
    assert "<pre>riskbound verify certificate.json</pre>" in page


def test_the_same_certificate_gives_the_same_bytes():
    assert render_report(certificate()) == render_report(certificate())


def test_a_false_certificate_gets_no_page():
    certified = certificate()
    with pytest.raises(rb.VerificationError):
        render_report(replace(certified, claims=(replace(certified["error"], upper=0.04),)))


@pytest.mark.parametrize(
    ("certified", "constant", "lead"),
    [
        (certificate(3, 3), None, "This rules nothing out"),
        (certificate(), {"metric": "error", "value": 0.06}, "no better than always"),
        (certificate(metrics=["accuracy"]), {"metric": "accuracy", "value": 0.94}, "no better"),
        (rb.certify([1.5] * 99, [2.5] * 99, metrics=["capped_mae"], cap=5), None, "are capped"),
        (replace(certificate(), assumptions=(SAME_PERIOD,)), None, "cover the future"),
    ],
)
def test_what_the_first_sentence_hides_is_said_under_it(certified, constant, lead):
    ((found, _),) = View.of(certified, constant and constant | {"prediction": 0}).cautions
    assert lead in found


def test_a_guarantee_that_beats_the_constant_gets_no_caution():
    assert (
        View.of(certificate(), {"metric": "error", "value": 0.061, "prediction": 0}).cautions == []
    )


def test_each_usual_assumption_has_its_own_way_to_fail():
    certificates = [
        certificate(),
        certificate(groups=np.arange(171) // 3, anytime=True),
        rb.certify_losses([0.5] * 9, loss_range=(0, 2)),
    ]
    for each in certificates:
        voids = [
            text.void_if
            for text in replace(each, assumptions=("any", *each.assumptions)).assumptions
        ]
        assert len(set(voids)) == len(voids)


def test_the_budget_adds_up_with_what_the_claims_leave():
    certified = certificate(metrics=["error", "recall"], by=["a", "b", "c"] * 57)
    assert [row["n_claims"] for row in sections.budget_rows(certified)] == ["4", "4"]
    rows = sections.budget_rows(replace(certified, confidence_level=0.8))
    assert [row["delta"] for row in rows] == pytest.approx([0.025, 0.025, 0.15])


def test_a_page_says_when_it_leaves_claims_out(monkeypatch):
    monkeypatch.setattr(sections, "MOST_PLOTTED", 2)
    monkeypatch.setattr(sections, "MOST_LISTED", 3)
    page = words(render_report(certificate(by=["a", "b", "zed"] * 57)))
    assert "The first 2 claims are plotted" in page
    assert ("has 1 more" in page, "zed" in page) == (True, False)


def test_a_comparison_gives_its_verdict_and_ranks():
    comparison = rb.compare({"old": [1] * 150 + [0] * 50, "new": [1] * 160 + [0] * 40})
    page = words(render_report(comparison.certificate))
    assert "<h1>With 95% confidence, new is better than old.</h1>" in page
    assert re.findall(r'<td>(\w+)</td><td[^>]*"Mean">(.*?)<.*?"Rank">(.*?)<', page) == [
        ("new", "0.800", "1"),
        ("old", "0.750", "2"),
    ]
