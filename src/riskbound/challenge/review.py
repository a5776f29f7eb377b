"""Run every check on the rows, and refuse, caution or pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from riskbound._base.assumption import Assumption
from riskbound._base.formatting import format_number
from riskbound._base.held_warnings import ignoring_warnings
from riskbound._base.progress import working
from riskbound._base.refusal import Option, Refusal
from riskbound.certificate import Caution, Certificate
from riskbound.certificate.assumptions import DECLARED_INDEPENDENT, FROM_SAME_PERIOD, SAME_PERIOD
from riskbound.challenge.copies import copies, number_rows, partial_copies, refuse_pasted
from riskbound.challenge.dates import find_time, later_rows
from riskbound.challenge.examined import Examined
from riskbound.challenge.leaks import find_leaks
from riskbound.challenge.near_copies import near_copies
from riskbound.challenge.neighbours import file_neighbours
from riskbound.challenge.probe import Probe, Rise, Suspect
from riskbound.challenge.repeated_ids import repeated_ids
from riskbound.fitting import Data
from riskbound.metrics import default_metric
from riskbound.models.identifiers import may_hold_ids
from riskbound.sampling import Design
from riskbound.tables import as_table
from riskbound.tables.datasets.dependence import check_ids

_FEWEST_ROWS, _MOST_PROBES = 30, 4
# A rise counts from this multiple of the shuffled loss, and this share of a constant's loss.
_LEAST_RATIO, _LEAST_SHARE = 1.07, 0.02
_STEEP_RATIO = 3


@dataclass(frozen=True)
class Review:
    """What a certificate must add about rows that were not refused."""

    assumptions: Sequence[Assumption] = ()
    cautions: Sequence[Caution] = ()

    def add_to(self, certificate: Certificate) -> Certificate:
        """Return the certificate with these findings, and a scope that fits them."""
        scope = certificate.scope + FROM_SAME_PERIOD * (SAME_PERIOD in self.assumptions)
        return certificate.amended(
            assumptions=self.assumptions, cautions=self.cautions, scope=scope
        )


VOUCHED_FOR = Review(
    [
        DECLARED_INDEPENDENT.worded(
            "the checks for related rows and leaking columns were skipped, on the caller's word "
            "that there are none"
        )
    ]
)


@working("Checking the rows")
def review_rows(
    data: Data,
    design: Design,
    candidates: Sequence[Any],
    is_classification: bool,
    others: Any = None,
) -> Review:
    """Look for signs that the rows are not what the design says, and test each one found.

    ``others`` is a frame of further columns, which are not features.

    Raises
    ------
    Refusal
        If a guarantee would grossly mislead.
    """
    if design.n_rows < _FEWEST_ROWS:
        return Review()
    table = Examined.of(data.X, data.y, is_classification, others)
    cautions = find_leaks(table, data, candidates)
    if not design.is_independent:
        return Review(cautions=cautions)
    found = _challenge(table, design, getattr(data.X, "index", None))
    return replace(found, cautions=[*cautions, *found.cautions])


def _challenge(table: Examined, design: Design, index: Any) -> Review:
    """Test the independence of the rows, or of the groups."""
    _refuse_named_ids(table, design)
    time, is_classification = find_time(table, index), table.is_classification
    dated = [SAME_PERIOD] if time and time[2] else []
    if design.is_grouped:  # whatever relates two groups shows in one row of each
        firsts = np.sort(np.unique(design.units, return_index=True)[1])
        table, time = table.take(firsts), time and (time[0], time[1][firsts], time[2])
    if table.n_rows < _FEWEST_ROWS:
        return Review(dated)
    if _is_prose(table):
        table = _by_words(table)
    probe, mild = Probe(table), []
    lead = "The groups look related too, in one row of each. " if design.is_grouped else ""
    for found in islice(_suspects(table, time), _MOST_PROBES):
        suspect = replace(found, sign=lead + found.sign)
        with ignoring_warnings():  # such as of many rare classes
            rise = probe.rise(suspect)
        is_clear, is_gross = _weigh(suspect, rise)
        if is_gross and not suspect.is_doubtful:
            raise _refusal(suspect, _compare(suspect, rise, is_classification))
        if rise.inflation > suspect.most_inflation:
            raise _refusal(suspect, "A quick model gets such rows right or wrong together.")
        if is_gross or (is_clear and rise.share >= _LEAST_SHARE and not suspect.is_doubtful):
            mild.append((rise.share, suspect, rise))
            dated = [SAME_PERIOD] if suspect.is_time else dated
    if not mild:
        return Review(dated)
    _, suspect, rise = max(mild, key=lambda each: each[0])
    why = f"{suspect.sign} {_compare(suspect, rise, is_classification)}"
    return Review(dated, [Caution("It may do worse on rows unrelated to these.", why)])


def _weigh(suspect: Suspect, rise: Rise) -> tuple[bool, bool]:
    """Say whether a rise is clear, and whether it is gross. One of several times needs less."""
    is_steep = rise.together >= _STEEP_RATIO * rise.shuffled
    clear = min(suspect.clear, 1.5) if is_steep and rise.share > 0.4 else suspect.clear
    gross = min(suspect.gross, 0.08) if is_steep else suspect.gross
    is_clear = rise.z >= clear and rise.together >= _LEAST_RATIO * rise.shuffled
    return is_clear, is_clear and rise.share >= gross


def _suspects(table: Examined, time: Any) -> Iterator[Suspect]:
    """Yield what the quick screens find, that with the plainest fix first."""
    if not table.describing:
        return
    distinct = number_rows(table, table.describing)
    refuse_pasted(table, distinct)
    yield from copies(table, distinct)
    yield from later_rows(table, *time) if time else ()
    ids = list(repeated_ids(table))
    n_first = int(bool(ids) and not ids[0].is_doubtful)
    yield from ids[:n_first]
    yield from near_copies(table)
    yield from file_neighbours(table)
    yield from partial_copies(table, distinct)
    yield from ids[n_first:]


def _refuse_named_ids(table: Examined, design: Design) -> None:
    """Refuse a repeating column that is named or spelt as an id, as in a file."""
    columns = {}
    for at, name in enumerate(table.names):
        is_spelt = at in table.texts and len(table.texts[at]) > 20
        if (
            isinstance(name, str)
            and (is_spelt or may_hold_ids(name))
            and table.codes[at].max() + 1 < table.n_rows
        ):
            columns[name] = table.column(at)
    if columns:
        groups = design.units if design.is_grouped else None
        check_ids(as_table(pd.DataFrame(columns)), [], groups, is_promised=False)


def _is_prose(table: Examined) -> bool:
    """Say whether the only feature is text that repeats. Its words say how unlikely that is."""
    (features,) = np.nonzero(table.is_feature)
    if len(features) != 1 or features[0] not in table.texts:
        return False
    return len(table.texts[features[0]]) < 0.99 * table.n_rows


def _by_words(table: Examined) -> Examined:
    at = int(table.is_feature.argmax())
    words = HashingVectorizer(n_features=2**16, binary=True, norm=None, token_pattern=r"\w+")
    matrix = words.transform([*map(str, table.texts[at]), ""])[table.codes[at]]
    return Examined.of(matrix, table.y, table.is_classification)


def _compare(suspect: Suspect, rise: Rise, is_classification: bool) -> str:
    metric = default_metric(is_regression=not is_classification)
    name, style = metric.quantity(), metric.style
    shuffled, together = (format_number(loss, style) for loss in rise[:2])
    first = f"A quick model's {name} is {shuffled} on a random split"
    return f"{first}, but {together} when {suspect.kept}."


def _refusal(suspect: Suspect, finding: str) -> Refusal:
    return Refusal(
        f"{suspect.sign} {finding} So a guarantee from a random split would be false.",
        "{fix} If the rows really are independent, pass {independent}.",
        fix=suspect.fix,
        independent=Option("independent", True),
    )
