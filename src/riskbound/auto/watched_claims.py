"""Which of a certificate's claims a monitor can watch, and why not the others."""

from typing import Any

from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, listing
from riskbound.certificate import Certificate, Claim
from riskbound.certificate.view import COMPARISONS, name_claim
from riskbound.evaluation.cut import Cut
from riskbound.metrics import MeanMetric, metric_named
from riskbound.metrics.coverage import COVERAGE
from riskbound.metrics.metric import stored_scale
from riskbound.sampling import Grouped
from riskbound.sampling.pooled import GROUP_SIZE
from riskbound.sampling.stratified import SET_SHARES


def choose_claims(
    certificate: Certificate, wanted: list[Any], loss: str | None, score: str | None
) -> tuple[list[Claim], dict[str, str]]:
    """Return the claims to watch, and why not the others. This must not look at the log."""
    if certificate.method in COMPARISONS:
        raise Refusal("This certificate compares models. Certify the one in use, and watch that.")
    if certificate.assumes(SET_SHARES):
        raise Refusal(
            "This certificate weighs tasks, as a log does not. Certify one, and watch that."
        )
    known = {claim.metric.lower(): claim.metric for claim in certificate.claims}
    wanted = [str(name).lower() for name in wanted]
    if unknown := [name for name in wanted if name not in known]:
        raise Refusal(
            f"The certificate has no claim about {listing(unknown)}.",
            "Give {metrics} one of {names}.",
            names=listing(known.values()),
        )
    asked = [c for c in certificate.claims if not wanted or c.metric.lower() in wanted]
    claims, unwatched = [], {}
    for claim in (each for each in asked if each.subgroup is None):
        if why := _obstacle(claim, loss, score, certificate):
            unwatched[name_claim(claim)] = why
        else:
            claims.append(claim)
    if n_subgroups := sum(claim.subgroup is not None for claim in asked):
        name = f"{counted(n_subgroups, 'claim')} about subgroups"
        unwatched[name] = "only claims about all rows are"
    if not claims:
        raise nothing_to_watch(unwatched)
    if len(claims) > 1 and (loss is not None or score is not None):
        raise Refusal(
            f"The column could be any of {listing(claim.metric for claim in claims)}.",
            "Say which with {metrics}.",
        )
    return claims, unwatched


def _obstacle(
    claim: Claim, loss: str | None, score: str | None, certificate: Certificate
) -> str | None:
    metric, (at_zero, at_one) = metric_named(claim.metric), stored_scale(claim.inputs)
    kind = "score" if at_zero > at_one else "loss"
    needs_column = f"it needs a column of each row's {kind}"
    if (cut := Cut.stored(certificate)) and cut.abstains:
        return "a log does not say which rows the model declined"
    if cut and cut.is_chosen and metric.by_prediction and certificate.unit == Grouped.unit:
        return "it is about one random row of each group, and the alarm takes each group's mean"
    if not metric.can_be_watched:
        return metric.why_unwatched
    if certificate.assumes(GROUP_SIZE):
        return "it is pooled over rows, and the alarm counts each group once"
    if claim.is_vacuous or watched_bound(claim) == claim.limits[at_zero < at_one]:
        return "its bound rules nothing out"
    if loss is None and score is None:
        return None if metric.task or metric is COVERAGE else needs_column
    if not isinstance(metric, MeanMetric):
        return "it needs the truth and the predictions"
    return None if (score is None) == (kind == "loss") else needs_column


def nothing_to_watch(unwatched: dict[str, str]) -> Refusal:
    """Return the refusal for when every claim has a reason not to be watched."""
    return Refusal(
        " ".join(f"Cannot watch {name}, as {why}." for name, why in unwatched.items()),
        "That leaves no claim. A mean such as error or recall can be watched from {truth} and "
        "{prediction}, and one of your own from {loss} or {score}.",
    )


def watched_bound(claim: Claim) -> float:
    """Return the end of a claim that a worse model would cross."""
    at_zero, at_one = stored_scale(claim.inputs)
    return claim.lower if at_zero > at_one else claim.upper
