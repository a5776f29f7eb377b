"""Runs in format 1 have no checksums. These are the places where their files must still agree.

So ``recall`` renamed as ``precision`` shows only if the page, the leaderboard or another rate's
counts disagree.
"""

import html
import re
from collections.abc import Mapping
from typing import Any

from riskbound.certificate import Certificate, Claim
from riskbound.certificate.view import format_bound
from riskbound.metrics import METRICS, metric_named
from riskbound.storage.folder import REPORT, RUN
from riskbound.storage.run_files import DamagedRun

# A bound with the words before it: in the headline, in the list under it, or in the table.
_STATED = re.compile(
    r'(?:<h1>|<li><span>|<td class="sentence">)([^<]*)'
    r'(?:<strong>|</span> <strong>|</td>\n<td class="bound">)([^<]*\d[^<]*)<'
)


def check_columns(document: Mapping[str, Any], model: Any) -> None:
    """Refuse a ``run.json`` with no checksum if its columns are not the model's."""
    learned = getattr(model, "feature_names_in_", None)
    if document.get("format") != 1 or learned is None:
        return
    schema = document["schema"]
    is_table = schema.get("format") == 1
    names = [entry["name"] for entry in schema["features"]] if is_table else schema.get("names")
    if names != list(learned):
        raise DamagedRun(f"{RUN} is damaged or was edited: its columns are not the model's.")


def check_summary(certificate: Certificate, summary: Mapping[str, Any]) -> None:
    """Refuse a leaderboard of another metric, or a survey whose best row is not the claim."""
    rates = (each for each in METRICS.values() if each.classes == "each")
    selecting = {f"{each.quantity()} in selection": each.name for each in rates}
    name = selecting.get(summary.get("selection_metric", ""))
    if certificate.format == 1 and name and all(c.metric != name for c in certificate.claims):
        raise DamagedRun(f"{RUN} says that {name} was asked for, and no claim is about it.")
    rows = [row for row in summary.get("survey") or () if row["bound"] is not None]
    if "survey" in summary and min(row["bound"] for row in rows) != certificate.claims[0].upper:
        raise DamagedRun(f"The best bound of the survey in {RUN} is not the certificate's.")


def check_stated_bounds(page: str, certificate: Certificate) -> None:
    """Refuse a page that states a bound which no claim has, or has for another metric."""
    claims: dict[str, list[Claim]] = {}
    for claim in certificate.claims:
        claims.setdefault(format_bound(claim), []).append(claim)
    for stated in _STATED.findall(page):
        words, bound = (html.unescape(each).strip().removesuffix(".") for each in stated)
        if bound not in claims:
            raise DamagedRun(f"{REPORT} says {bound!r}, and no claim does.")
        if not any(_may_name(words, claim) for claim in claims[bound]):
            raise DamagedRun(f"{REPORT} says {f'{words} {bound}'!r}, and no claim does.")


def _may_name(words: str, claim: Claim) -> bool:
    """Only a class's rates can be taken for each other: the others differ in theorem or scale."""
    metric = metric_named(claim.metric)
    return metric.classes != "each" or metric.quantity(claim.of) in words
