"""Whether a run's page says what its certificate and its record do."""

import re
from collections.abc import Mapping
from typing import Any

from riskbound.certificate import Certificate
from riskbound.certificate.json_format import SEALED_FROM
from riskbound.report import render_report
from riskbound.report.seal import has_seal, sealed
from riskbound.storage.early_runs import check_stated_bounds
from riskbound.storage.folder import CERTIFICATE, REPORT, RUN
from riskbound.storage.run_files import DamagedRun

_FIGURES = re.compile(r"<figure .*?</figure>\n?", re.DOTALL)
_SEAL_LINE = re.compile(r'<meta name="riskbound-checksum"[^>]*>')


def check_page(content: bytes, certificate: Certificate, document: Mapping[str, Any]) -> str | None:
    """Refuse a page that was edited, and return what could not be checked, if anything."""
    page = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")  # as Git may store it
    summary, trail = document.get("summary"), document.get("trail")
    if not has_seal(page) and certificate.format < SEALED_FROM and not trail:
        unchecked = f"{REPORT}, beyond the bounds that it states: it has no checksum."
    elif sealed(page, certificate, summary, trail) != page or not has_seal(page):
        raise DamagedRun(
            f"{REPORT} was edited, or is not the page of this {CERTIFICATE} and {RUN}."
        )
    elif _words(page) == _words(render_report(certificate, summary, trail=trail, plots=False)):
        return None
    else:
        unchecked = f"the words of {REPORT}: it has its checksum, but this version writes others."
    check_stated_bounds(page, certificate)
    return unchecked


def _words(page: str) -> str:
    """Leave out what depends on Matplotlib and on fonts."""
    return _SEAL_LINE.sub("", _FIGURES.sub("", page), count=1)
