"""What a claim's estimate is, where a reader would otherwise take it for a test result."""

from riskbound.certificate.claim import Claim

# Theorems whose estimate is not the metric at all: its name for a loss, and for a score.
OTHER_COUNTS = {
    "campi-garatti": ("{} of rows picked or still wrong", "{} of rows right without being picked")
}
_COMPLEXITY = ("union", "shell", "vc", "local-", "rademacher", "discrepancy", "margin")
# The rows behind an estimate, by how its theorem's name starts. The first match counts. The other
# votes are of forests, scored out of bag, or of voters that were made without these rows.
_ROWS = {
    ("stability-neighbours", "stability-removal"): "by leave-one-out",
    ("pac-bayes-sampled", "pac-bayes-gaffke"): "on rows that may have trained it",
    ("compression-",): "on the training rows outside its subset",
    ("odds-",): "on the rows that chose or trained it",
    (*_COMPLEXITY, "stability-", "pac-bayes-", "vote-first-order", "vote-boltzmann"): (
        "on its own training rows"
    ),
}


def estimate_words(claim: Claim) -> str | None:
    """Return a phrase with ``{}`` for the estimate; None if that is plainly a measured value."""
    if claim.theorem in OTHER_COUNTS:
        return OTHER_COUNTS[claim.theorem][claim.side == "lower"]
    found = (f"{{}} {rows}" for starts, rows in _ROWS.items() if claim.theorem.startswith(starts))
    return next(found, None)
