"""Rows in independent groups, such as the visits of each patient."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from riskbound._base.assumption import Assumption
from riskbound._base.inputs import Codes, Floats, Rows, Subset, Vector, as_column, factorise
from riskbound._base.words import quoted
from riskbound.sampling.design import Design

_NOUN = re.compile(
    "(account|animal|article|author|case|client|clinic|cluster|conversation|customer|device|document"
    "|group|hospital|household|image|item|participant|passage|patient|person|problem|prompt|question"
    "|respondent|scan|school|session|site|slide|speaker|store|student|subject|task|user|video|visit)"
    r"s?[\W_]*(id|no|nr|num|number|name|code|key)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Grouped(Design):
    """Each group is a unit, and counts once whatever its size.

    Attributes
    ----------
    name : str, optional
        That of the caller's column, for the headline.
    per : str, optional
        What the caller said that a mean is over, if they said.
    """

    unit, option = "group", "groups"
    assumption = Assumption.define(
        "independent-groups",
        "groups are independent draws from the population that the model will meet; n counts "
        "groups, and a mean is the mean, over new groups, of each group's own mean",
        void_if="New groups come from another place, time or kind of case, or the tested groups "
        "depend on each other.",
    )

    groups: Vector
    name: object = None
    per: str | None = None

    @classmethod
    def of(cls, groups: Any, *, n_rows: int, **options: Any) -> Self:
        """Check the caller's column of groups."""
        options.setdefault("name", getattr(groups, "name", None))
        return cls(groups=as_column(groups, "groups", n_rows), n_rows=n_rows, **options)

    def take(self, rows: Rows) -> Self:
        return replace(self, groups=self.groups[rows], n_rows=len(rows))

    @property
    def plural(self) -> str:
        """What to call the groups: "patients", if their column is patient_id."""
        if not isinstance(self.name, str):
            return "groups"
        noun = _NOUN.fullmatch(self.name.strip())
        return f"{noun[1].lower()}s" if noun else f"{quoted(self.name)} groups"

    @property
    def weighting(self) -> str:
        """How much each group counts, in a few words."""
        return f"mean over {self.plural}"

    @property
    def scope(self) -> str:
        return f"on new {self.plural} ({self.weighting})"

    @property
    def column(self) -> Vector:
        return self.groups

    @property
    def units(self) -> Rows:
        return self._factors[1]

    def count(self, rows: Subset) -> int:
        return int(np.count_nonzero(np.bincount(self.units[rows])))

    def means(self, values: Vector, rows: Subset = slice(None)) -> Floats:
        units = self.units[rows]
        sizes = np.bincount(units)
        return np.bincount(units, values[rows])[sizes > 0] / sizes[sizes > 0]

    def draw(self, rows: Subset, *columns: Vector) -> Subset:
        """Draw one row from each group, uniformly.

        The values of ``columns`` that are drawn depend on the seed, the group's name and its own
        rows alone: sorting the file or adding groups, as between two looks, changes no draw.

        The place that is drawn, among the group's sorted rows, is a hash of all three. By name
        alone, ids such as 1 to 146 would give the same places in every sample, and one seed's
        leaning to low or high rows would never average out.
        """
        units = self.units[rows]
        ordered = np.lexsort([*(column[rows] for column in columns), units])
        sizes = np.bincount(units, minlength=len(self._lots))
        lots = _stirred(self._lots, units, [column[rows] for column in columns])
        places = lots % self._n_places(sizes)
        drawn: Rows = ordered[(np.cumsum(sizes) - sizes + places)[places < sizes]]
        return drawn if isinstance(rows, slice) else rows[drawn]

    def chances(self, is_counted: Vector, rows: Subset) -> Floats:
        """Return the chance that :meth:`draw` gives a counted row, for each group that has one."""
        units = self.units[rows]
        counts = np.bincount(units, is_counted[rows])
        return np.asarray(counts / self._n_places(np.bincount(units)))[counts > 0]

    def _n_places(self, sizes: Codes) -> Codes:
        """Return how many places each group draws among. Past its last row, it gives none."""
        return np.maximum(sizes, 1)

    @cached_property
    def _factors(self) -> tuple[list[Any], Codes]:
        return factorise(self.groups)

    @cached_property
    def _lots(self) -> Codes:
        texts = (f"{self.seed}:{name}".encode(errors="replace") for name in self._factors[0])
        digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
        return np.asarray(np.frombuffer(digests, "<u8") >> 1, dtype=np.intp)


def _stirred(lots: Codes, units: Rows, columns: list[Vector]) -> Codes:
    """Hash each unit's lot with its rows, whatever their order.

    Values count to eight binary places, since a model's last digits differ between machines.
    """
    keys, sums = np.zeros(len(units), np.uint64), lots.astype(np.uint64)
    for column in columns:
        bits = (np.asarray(column, float) + 0.0).view(np.uint64)
        keys = _mixed(keys + ((bits + 2**43) >> 44))
    np.add.at(sums, units, keys)
    return np.asarray(_mixed(sums) >> 1, dtype=np.intp)


def _mixed(keys: Vector) -> Vector:
    """Apply SplitMix64's step, which is one to one."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> shift)) * np.uint64(factor)
    return np.asarray(keys ^ (keys >> 31))
