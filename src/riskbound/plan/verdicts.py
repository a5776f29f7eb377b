"""Judge a certificate's requirements: one by one, or all or nothing."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from riskbound._base.refusal import Message, Option, Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.assumptions import SAME_AT_EVERY_LOOK, SET_TARGETS
from riskbound.certificate.trail import SEARCH
from riskbound.certificate.view import AGAINST_BASELINE, COMPARISON, COMPARISONS, FIXED_MODEL
from riskbound.evaluation.baseline_comparison import BaselineComparison
from riskbound.evaluation.cut import Cut
from riskbound.metrics import metric_named
from riskbound.plan.gate import Requirement, Verdict
from riskbound.plan.no_worse import judge_against
from riskbound.sampling.judged import FIXED_JUDGE
from riskbound.sampling.stratified import KNOWN_SHARES, SET_SHARES

ALL_OR_NOTHING = "all_or_nothing"  # the key of the requirements in a certificate's provenance
_VOID = "The test was all or nothing, and a requirement was not met."


@dataclass(frozen=True, repr=False)
class Verdicts:
    """What became of some requirements. It is true if all were met.

    Attributes
    ----------
    certificate : Certificate
        What they were judged on.
    each : list of Verdict
        One for each claim that each requirement is about, with ``passed``, ``claim`` and ``text``.
    """

    certificate: Certificate
    each: list[Verdict]

    @property
    def passed(self) -> bool:
        """Whether every requirement was met."""
        return all(verdict.passed for verdict in self.each)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def lines(self) -> list[str]:
        """Each verdict, and what a reader should know about them."""
        certificate, verdicts = self.certificate, self.each
        lines: list[str] = [verdict.text for verdict in verdicts]
        has_subgroups = any(claim.subgroup for claim in certificate.claims)
        plain = [each for each in verdicts if not metric_named(each.claim.metric).compares_levels]
        if plain and has_subgroups and not any(verdict.claim.subgroup for verdict in plain):
            every = re.sub(r"\s*[<>≤≥][^<>≤≥]*$", r"[*]\g<0>", plain[0].requirement)
            text = "No subgroup was required to pass. To require all, pass {it}."
            lines.append(Message(text, it=Option("require", every)))
        if not certificate.assumes(SAME_AT_EVERY_LOOK) and any(each.n_needed for each in verdicts):
            watch = Message(", or use {anytime} from the first look")
            text = (
                "Adding rows and trying again until it passes voids the guarantee. Plan one fresh "
                "test of that size{watch}."
            )
            is_fixed = any(map(certificate.assumes, (SET_SHARES, KNOWN_SHARES, FIXED_JUDGE)))
            is_fixed |= SEARCH in certificate.trail
            lines.append(Message(text, watch="" if is_fixed else watch))
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def __repr__(self) -> str:
        return f"<Verdicts: {'PASS' if self.passed else 'FAIL'}>"


def check_requirements(
    result: Any, require: str | Sequence[str], *, all_or_nothing: bool = False
) -> Verdicts:
    """Judge requirements on the guaranteed side, as ``--require`` does.

    Parameters
    ----------
    result : Certificate, or what compare gives with a baseline
    require : str or list of str
        Such as ``"recall>=90%"``, or for a comparison ``"new-old>=-1%"``.
    all_or_nothing : bool
        Test each at the whole failure budget, which takes fewer rows. The verdicts' certificate
        then replaces ``result``: it claims the targets if all are met, and otherwise nothing.
        Choose this, and the targets, before you see any result.

    Examples
    --------
    >>> from riskbound import compare
    >>> result = compare({"old": [1] * 150 + [0] * 50, "new": [1] * 160 + [0] * 40}, baseline="old")
    >>> check_requirements(result, "new-old>=-1%").passed
    True
    """
    certificate: Certificate = getattr(result, "certificate", result)
    texts = [require] if isinstance(require, str) else require
    texts = list(dict.fromkeys(text.strip() for text in texts))
    if all_or_nothing:
        certificate = _claim_targets(certificate, texts)
    return Verdicts(certificate, _judge(certificate, texts))


def _judge(certificate: Certificate, texts: Sequence[str]) -> list[Verdict]:
    if texts and certificate.method == COMPARISON:
        raise Refusal("", "In a comparison, {require} needs {baseline}.")
    if certificate.method == AGAINST_BASELINE:
        comparison = BaselineComparison.from_certificate(certificate)
        return [verdict for text in texts for verdict in judge_against(text, comparison)]
    return [verdict for text in texts for verdict in Requirement.parse(text).judge(certificate)]


def _claim_targets(certificate: Certificate, texts: list[str]) -> Certificate:
    """Claim every target if each is met at the whole budget, and otherwise claim nothing.

    Notes
    -----
    This is the intersection-union test (Berger 1982). Suppose that some target is not truly met,
    and take the first such. Anything is claimed only if the bound on that one is wrong, which has
    probability at most delta. Where subgroups or classes were found in the rows, argue so given
    them. The bounds themselves do not hold together, and so none is kept.
    """
    if not texts:
        raise Refusal("", "{all_or_nothing} needs {require}.")
    if certificate.provenance.get(ALL_OR_NOTHING, texts) != texts:
        raise Refusal("An all-or-nothing test has one set of requirements, chosen beforehand.")
    cut = Cut.stored(certificate)
    if certificate.method not in (FIXED_MODEL, *COMPARISONS) or (cut and cut.is_chosen):
        raise Refusal(
            "Part of this certificate's budget may have paid for choosing a model or a threshold.",
            "Leave out {all_or_nothing}.",
        )
    delta = float(f"{Budget.from_confidence(certificate.confidence_level).delta:.14g}")
    alone = tuple(replace(claim, delta=delta).recomputed() for claim in certificate.claims)
    verdicts = _judge(replace(certificate, claims=alone), texts)
    passed, claims = all(verdict.passed for verdict in verdicts), []
    for claim in alone:
        if own := [verdict for verdict in verdicts if verdict.claim is claim]:
            claims.append(_at_targets(claim, own) if passed else _at_targets(claim, [], _VOID))
    return certificate.amended(
        claims=tuple(claims), assumptions=[SET_TARGETS], provenance={ALL_OR_NOTHING: texts}
    )


def _at_targets(claim: Claim, met: Sequence[Verdict], note: str | None = None) -> Claim:
    lower, upper = claim.limits
    for rule in (verdict.rule for verdict in met):
        inward = math.inf if rule.is_floor else -math.inf
        end = math.nextafter(rule.target, inward) if rule.is_strict else rule.target
        lower, upper = (max(lower, end), upper) if rule.is_floor else (lower, min(upper, end))
    return replace(claim, lower=lower, upper=upper, note=note)


def as_first_judged(certificate: Certificate, stored: Certificate) -> Certificate:
    """Make ``certificate`` all or nothing, if the ``stored`` one is, for the same requirements."""
    if not stored.assumes(SET_TARGETS):
        return certificate
    return _claim_targets(certificate, list(stored.provenance[ALL_OR_NOTHING]))
