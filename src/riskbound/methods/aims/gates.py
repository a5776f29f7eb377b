"""A search's requirements: refused early if no model could meet them, and judged at the end."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from riskbound._base.refusal import Message, NotCertified, Option, Refusal
from riskbound._base.words import counted, list_some
from riskbound.certificate import Certificate
from riskbound.certificate.trail import SETTLED
from riskbound.decisions.goal import Goal
from riskbound.evaluation.joint import claim_all
from riskbound.metrics import METRICS, Metric, Outputs, check_metrics, default_metric, metric_named
from riskbound.plan.gate import Requirement, Verdict
from riskbound.sampling import Design
from riskbound.selection.aim import HeldOut
from riskbound.selection.problem import Problem

_SPARE, _MOST_HELD_OUT = 1.25, 0.8  # since the rows that count are a matter of luck


class RequirementFailed(NotCertified):
    """A model was certified, but not to meet a requirement.

    Attributes
    ----------
    certificate : Certificate
        What does hold.
    run : Run or None
        From ``select``, the model too.
    """

    certificate: Certificate
    run: Any = None


def with_required(
    asked: Sequence[Metric], requirements: Sequence[Requirement], task: str, *, has_aim: bool
) -> list[Metric]:
    """Add the metrics that the requirements are about, but for an aim's own."""
    known = [metric.name for metric in asked]
    names = dict.fromkeys(each.metric for each in requirements if each.metric not in known)
    own = [n for n in names if has_aim and n not in METRICS and metric_named(n).meaning]
    wanted = [*asked, *(name for name in names if name not in own)]
    metrics = check_metrics(wanted, task) if wanted else []
    if metrics and not asked and not any(metric.selects for metric in metrics):
        metrics.insert(0, default_metric(is_regression=task == "regression"))
    return metrics


def faultless(held_out: HeldOut) -> Outputs:
    """Return the outputs of a model that is always right, and sure of it."""
    outputs = Outputs(held_out.y, held_out.y, labels=held_out.question.labels or ())
    return replace(outputs, scores=outputs.mark_classes().astype(float) if outputs.labels else None)


def refuse_hopeless(problem: Problem, held_out: HeldOut) -> None:
    """Refuse, before any fitting, a requirement that is misworded or that no model could meet."""
    question, design = held_out.question, held_out.design
    is_two = len(question.labels or ()) == 2 < len(problem.labels_from() or ())
    if is_two and problem.aim is None and Goal.of(list(problem.requirements)):
        # Or a certifying row would have decided that no threshold is to be chosen.
        raise Refusal(
            f"The learning rows have two classes ({list_some(question.labels or ())}), and the "
            "others have more.",
            "Name the one to flag with {pos_label}.",
        )
    # A cap is yet to be learned, and the caller's own loss need not be least at the truth.
    is_known = not problem.question.needs_cap and all(m.task for m in question.metrics)
    names = [metric.name for metric in question.metrics if is_known and metric.selects]
    rules = problem.aim.gates(problem.requirements) if problem.aim else problem.requirements
    if not (gates := [each for each in rules if each.metric in names]):
        return
    best = claim_all(question, faultless(held_out), design).certificate(question, design, ())
    refuse_failed(gates, best, design)


def refuse_failed(gates: Sequence[Requirement], best: Certificate, design: Design) -> None:
    """Refuse what the certificate of a faultless model fails."""
    for verdict in (verdict for each in gates for verdict in each.judge(best)):
        wants_good = metric_named(verdict.claim.metric).higher_is_better == verdict.rule.is_floor
        if wants_good and not verdict.passed:
            n_needed = _units_needed([verdict], design.count(slice(None)))
            raise too_few([verdict.requirement], n_needed, design)


def too_few(texts: Sequence[str], n_needed: int | None, design: Design) -> NotCertified:
    """Return the refusal for requirements that even a faultless model would fail."""
    size = counted(design.count(slice(None)), design.unit)
    takes = "" if n_needed is None else f" That takes about {n_needed:,}."
    return NotCertified(
        f"Even a faultless model cannot be certified to meet {' and '.join(map(repr, texts))} on "
        f"these {size}.{takes}"
    ).needing(n_needed)


@contextmanager
def advising(design: Design, tested: Design) -> Iterator[None]:
    """Add to a shortfall how many of the table's units to hold out, or how many more to bring."""
    try:
        yield
    except NotCertified as error:
        if error.n_needed is None:
            raise
        advice = _advice(error.n_needed, design.count(slice(None)), tested)
        raise NotCertified(error, advice).needing(error.n_needed) from None


def _advice(n_needed: int, n_units: int, tested: Design) -> Message:
    share, n_tested = math.ceil(20 * _SPARE * n_needed / n_units) / 20, tested.count(slice(None))
    size = float(f"{_SPARE * n_needed * n_units / n_tested:.2g}")
    bring = f"a table of about {size:,.0f} {tested.unit}s"
    if share > _MOST_HELD_OUT:
        return Message.of(f"Only the {tested.unit}s held out count, so it takes {bring}.")
    return Message(
        "Hold out more with {size}, or bring {bring}.",
        size=Option("test_size", share),
        bring=bring,
    )


def enforce(certificate: Certificate, requirements: Sequence[Requirement], run: Any = None) -> None:
    """Raise unless the certificate meets every requirement."""
    verdicts = [verdict for each in requirements for verdict in each.judge(certificate)]
    if failed := [verdict for verdict in verdicts if not verdict.passed]:
        texts = [verdict.text.removeprefix("FAIL ") for verdict in failed[:3]]
        refusal = RequirementFailed(" ".join(["The model is not certified to meet", *texts]))
        refusal.certificate, refusal.run = certificate, run
        n_tested = max(claim.n for claim in certificate.claims)
        n_tested = certificate.trail.get(SETTLED, {}).get("test_size", n_tested)
        raise refusal.needing(_units_needed(failed, n_tested))


def _units_needed(failed: Sequence[Verdict], n_tested: int) -> int | None:
    """Scale the units that each claim counts up to all that are tested."""
    if any(verdict.n_needed is None for verdict in failed):
        return None
    return max(math.ceil((each.n_needed or 0) * n_tested / each.claim.n) for each in failed)
