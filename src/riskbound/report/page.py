"""The report: one page that needs no network, no script and no other file."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from riskbound._base.formatting import format_chance, format_level
from riskbound._base.progress import working
from riskbound._base.shell import shell_words
from riskbound._base.words import plain
from riskbound.certificate import Certificate
from riskbound.certificate.survey_table import SurveyTable
from riskbound.certificate.view import COMPARISONS, View, selection_rounding, selection_style
from riskbound.evaluation.comparison import Comparison, read_comparison
from riskbound.report import charts, record, sections
from riskbound.report.coverage import size_figures
from riskbound.report.seal import sealed
from riskbound.report.svg import inline_figures
from riskbound.report.trade_off import TradeOff


@working("Drawing the report")
def render_report(
    certificate: Certificate,
    summary: Mapping[str, Any] | None = None,
    *,
    file_name: str = "certificate.json",
    trail: Mapping[str, Any] | None = None,
    plots: bool = True,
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
    trail : mapping, optional
        What ``run.json`` holds under that name: the options, the date and the requirements.
    plots : bool
        False leaves them out.

    Raises
    ------
    VerificationError
        If the certificate does not verify, since the page would lend it credit.
    """
    certificate.verify()
    summary = summary or {}
    comparison = read_comparison(certificate) if certificate.method in COMPARISONS else None
    constant, survey = summary.get("constant"), summary.get("survey")
    leaderboard, style = summary.get("leaderboard") or (), selection_style(certificate, summary)
    page = _environment().get_template("report.html")
    text = page.render(
        certificate=certificate,
        summary=summary,
        trail=trail or {},
        has_plots=plots,
        view=comparison.view if comparison else View.of(certificate, constant),
        comparison=isinstance(comparison, Comparison) and sections.comparison_section(comparison),
        leaderboard=len(leaderboard) > 1
        and inline_figures(
            charts.leaderboard(
                leaderboard, summary["selection_metric"], style, selection_rounding(summary)
            )
        ),
        sizes=size_figures(certificate, trail or {}),
        curve=TradeOff.of(certificate, trail or {}),
        survey=survey and inline_figures(charts.survey(survey, constant and constant["value"])),
        survey_table=SurveyTable.of,
        command=shell_words("riskbound", "verify", Path("." if trail else file_name)),
    )
    return sealed(text, certificate, summary, trail)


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
    environment.globals.update(
        record=record, sections=sections, chance=format_chance, level=format_level
    )
    return environment
