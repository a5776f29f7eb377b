"""Which columns can name subgroups."""

from riskbound._base.refusal import Refusal
from riskbound._base.words import quoted
from riskbound.tables.files.grid import Cells

_FEW_LEVELS = 20
_ROWS_PER_LEVEL = 10


def refuse_scattered(name: str, levels: Cells) -> None:
    """Refuse a measurement or an id, whose subgroups would spend budget and show nothing."""
    n_levels = len(set(levels.tolist()))
    if n_levels > max(_FEW_LEVELS, len(levels) / _ROWS_PER_LEVEL):
        raise Refusal(
            f"--by {quoted(name)} would cut {len(levels):,} rows into {n_levels:,} subgroups, too "
            "small to show anything. Add a column of a few bands, such as age groups, and give "
            "that. If it names the independent unit, such as a patient, give it to --group."
        )
