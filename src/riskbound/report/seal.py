"""A page holds a checksum of itself and of what it was made from.

So it can be checked without drawing it again, which other fonts or another Matplotlib would do
differently.
"""

import re
from collections.abc import Mapping
from typing import Any

from riskbound.certificate import Certificate
from riskbound.certificate.hashing import checksum

_SEAL = re.compile(r'(<meta name="riskbound-checksum" content=")[0-9a-f]*(">)')


def sealed(
    page: str,
    certificate: Certificate,
    summary: Mapping[str, Any] | None,
    trail: Mapping[str, Any] | None,
) -> str:
    """Return the page with its checksum filled in. A page is whole if this leaves it as it is."""
    blank = _SEAL.sub(r"\1\2", page, count=1)
    digest = checksum([certificate.fingerprint, summary or {}, trail or {}, blank])
    return _SEAL.sub(rf"\g<1>{digest}\2", blank, count=1)


def has_seal(page: str) -> bool:
    """Say whether a page has a checksum. Those of run folders in format 1 have none."""
    return _SEAL.search(page) is not None
