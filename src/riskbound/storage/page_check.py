"""Whether a run's page says what its certificate and its record do."""

import html
import re
from collections.abc import Mapping
from typing import Any

from riskbound.certificate import Certificate
from riskbound.certificate.json_format import SEALED_FROM
from riskbound.certificate.view import format_bound
from riskbound.report import render_report
from riskbound.report.seal import has_seal, sealed
from riskbound.storage.folder import CERTIFICATE, REPORT, RUN

_FIGURES = re.compile(r"<figure .*?</figure>\n?", re.DOTALL)
_SEAL_LINE = re.compile(r'<meta name="riskbound-checksum"[^>]*>')
_OPENING_BOUND = re.compile(r"<strong>([^<]*\d[^<]*)</strong></(?:h1|li)>")


def check_page(
    content: bytes, certificate: Certificate, document: Mapping[str, Any]
) -> tuple[str | None, str | None]:
    """Return what is wrong with a page, and what could not be checked; each may be None."""
    page = content.decode(errors="replace").replace("\r\n", "\n")  # as Git may store it
    summary, trail = document.get("summary"), document.get("trail")
    if not has_seal(page) and certificate.format < SEALED_FROM and not trail:
        unchecked = f"{REPORT}, beyond the bounds at its top: it has no checksum."
    elif sealed(page, certificate, summary, trail) != page or not has_seal(page):
        return f"{REPORT} was edited, or is not the page of this {CERTIFICATE} and {RUN}.", None
    elif _words(page) == _words(render_report(certificate, summary, trail=trail, plots=False)):
        return None, None
    else:
        unchecked = f"the words of {REPORT}: it has its checksum, but this version writes others."
    bounds = {format_bound(claim) for claim in certificate.claims}
    for shown in map(html.unescape, _OPENING_BOUND.findall(page)):
        if shown.removesuffix(".") not in bounds:
            return f"{REPORT} says {shown.removesuffix('.')!r}, and no claim does.", None
    return None, unchecked


def _words(page: str) -> str:
    """Leave out what depends on Matplotlib and on fonts."""
    return _SEAL_LINE.sub("", _FIGURES.sub("", page), count=1)
