"""Hold each label of an SVG to one width, whatever fonts its viewer has.

The width is the label's in Helvetica, which Arial and Liberation Sans share, so with those nothing
changes. The browser squeezes any wider font to fit.
"""

import html
import re
import unicodedata
from functools import cache
from pathlib import Path

import matplotlib

_TEXT = re.compile(r'<text (style="[^"]*?([\d.]+)px[^>]*)>([^<]+)</text>')
_USUAL, _FULL = 600, 1000  # thousandths of the font's size, for letters that Helvetica lacks


def with_fixed_widths(svg: str) -> str:
    """Give every text in Matplotlib's SVG its length."""

    def fixed(match: re.Match[str]) -> str:
        attributes, size, text = match.groups()
        widths = _helvetica(is_bold="font-weight: 700" in attributes)
        letters = unicodedata.normalize("NFD", " ".join(html.unescape(text).split()))
        length = sum(widths.get(each) or _guess(each) for each in letters) * float(size) / 1000
        fit = f'textLength="{length:.1f}" lengthAdjust="spacingAndGlyphs"'
        return f"<text {attributes} {fit}>{text}</text>"

    return _TEXT.sub(fixed, svg)


@cache
def _helvetica(*, is_bold: bool) -> dict[str, int]:
    """Return the width of each ASCII letter, from the metrics that Matplotlib ships."""
    name = "Helvetica-Bold.afm" if is_bold else "Helvetica.afm"
    metrics = Path(matplotlib.get_data_path(), "fonts", "pdfcorefonts", name).read_text("latin-1")
    found = re.findall(r"^C (\d+) ; WX (\d+)", metrics, re.MULTILINE)
    return {chr(int(code)): int(width) for code, width in found if int(code) < 127}


def _guess(letter: str) -> int:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf") or "\u1160" <= letter <= "\u11ff":
        return 0  # an accent, or the rest of a Korean syllable
    return _FULL if letter == "…" or unicodedata.east_asian_width(letter) in "WF" else _USUAL
