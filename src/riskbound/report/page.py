"""The report: one page that needs no network, no script and no other file."""

import shlex
from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from riskbound._base.words import plain
from riskbound.certificate import Certificate, text
from riskbound.evaluation.comparison import Comparison
from riskbound.report import charts, sections, wording
from riskbound.report.svg import inline_figures


def render_report(
    certificate: Certificate,
    summary: Mapping[str, Any] | None = None,
    *,
    file_name: str = "certificate.json",
) -> str:
    """Return the report on a certificate, as the text of an HTML page.

    Parameters
    ----------
    certificate : Certificate
    summary : mapping, optional
        What a run's ``run.json`` holds under that name: the leaderboard, and how the table was
        read.
    file_name : str
        The certificate's file, for the command that verifies it.

    Raises
    ------
    VerificationError
        If the certificate does not verify, since the page would lend it credit.
    """
    certificate.verify()
    summary, is_comparison = summary or {}, certificate.method == text.COMPARISON
    comparison = Comparison.from_certificate(certificate) if is_comparison else None
    constant = summary.get("constant")
    leaderboard, survey = summary.get("leaderboard") or (), summary.get("survey")
    headline = comparison.headline if comparison else text.headline(certificate)
    # Only a lone claim's sentence ends in its bound.
    is_lone = len(certificate.claims) == 1 and not comparison
    bound = f"{text.format_bound(certificate.claims[0])}." if is_lone else ""
    bound = bound if headline.endswith(bound) else ""
    page = _environment().get_template("report.html")
    return page.render(
        certificate=certificate,
        summary=summary,
        opening=headline.removesuffix(bound),
        bound=bound,
        unit=text.unit_of(certificate),
        constant=constant,
        comparison=comparison and sections.comparison_section(comparison),
        leaderboard=len(leaderboard) > 1
        and inline_figures(charts.leaderboard(leaderboard, summary["selection_metric"])),
        survey=survey and inline_figures(charts.survey(survey, constant and constant["value"])),
        file_name=shlex.quote(f"./{file_name}" if file_name.startswith("-") else file_name),
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("riskbound.report"),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else plain(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(charts=charts, sections=sections, text=text, wording=wording)
    return environment
