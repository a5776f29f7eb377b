"""How hard ``select`` tries, counted in candidates, folds and rows, and never in seconds."""

from enum import IntEnum
from typing import Self

from riskbound._base.refusal import Refusal
from riskbound.selection.blend import Blending
from riskbound.selection.race import Race

_ROWS_IN_A_LONG_TABLE = 100_000


class Effort(IntEnum):
    """Each level tries all that the lower ones do."""

    QUICK, NORMAL, THOROUGH = range(3)

    @classmethod
    def named(cls, name: object) -> Self:
        """Return the level that the user means."""
        if (wanted := str(name).strip().upper()) not in cls.__members__:
            raise Refusal("", "{effort} is quick, normal or thorough, not {name!r}.", name=name)
        return cls[wanted]

    def strategy(self, n_rows: int, *, blend: bool) -> Race:
        """Return how to choose among the candidates."""
        max_rows = (8_000, 16_000, 60_000)[self] * (2 if n_rows > _ROWS_IN_A_LONG_TABLE else 1)
        enough_rows = (1_000, 2_500, 20_000)[self]
        if not blend:
            return Race((3, 5, 5)[self], enough_rows=enough_rows, max_rows=max_rows)
        return Blending(
            (3, 4, 5)[self],
            enough_rows=enough_rows,
            max_rows=max_rows,
            most_members=(2, 4, 6)[self],
        )
