"""What each kind of job needs of a file, beside the columns that it names."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskbound.models.identifiers import may_hold_ids, may_name_rows
from riskbound.tables.datasets.dependence import are_no_ids
from riskbound.tables.datasets.repeated_items import count_lone_texts
from riskbound.tables.files.texts import Texts
from riskbound.tables.files.unread import Needs

_LONG = 40  # bytes in a cell, on average, from which its digest is much the smaller
_DIGEST = np.dtype([("fingerprint", np.uint32), ("is_no_id", bool)])


def columns_of_model(schema: Mapping[str, Any]) -> list[Any]:
    """Return the names by which a run's model finds its columns, if it does so by name."""
    return schema.get("names") or [entry["name"] for entry in schema.get("features", ())]


class ModelNeeds(Needs):
    """Predictions need the model's columns, and the ids by which to join them back."""

    def uses(self, heading: str) -> bool:
        return super().uses(heading) or may_name_rows(heading) or heading.lower() == "name"


class CheckedNeeds(Needs):
    """Any column may show that rows repeat. For free text, digests mostly show that it does not."""

    looks_at_others = True

    @classmethod
    def of(cls, *options: Any) -> Self:
        """Take the columns from options as they were given, before anything checks them."""
        names = list[str]()
        for given in options:
            parts = [*given, *given.values()] if isinstance(given, Mapping) else given
            for part in parts if isinstance(parts, list | tuple) else [parts]:
                names += [str(part), str(part).partition("=")[2]] * isinstance(part, str | int)
        return cls(names)

    def uses(self, heading: str) -> bool:
        return super().uses(heading) or may_hold_ids(heading)

    def can_drop(self, first: Texts) -> bool:
        is_long = len(first.view) >= _LONG * len(first)
        return is_long and count_lone_texts(self.digests(first)) >= 0.98 * len(first)

    def digests(self, cells: Texts) -> NDArray[Any]:
        digests = np.empty(len(cells), _DIGEST)
        digests["fingerprint"], digests["is_no_id"] = cells.fingerprints(), are_no_ids(cells)
        return digests
