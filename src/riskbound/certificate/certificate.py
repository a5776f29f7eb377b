"""Claims that hold together, at one confidence level."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Budget
from riskbound.certificate.claim import Claim
from riskbound.certificate.json_format import read_fields, write_fields
from riskbound.certificate.text import describe_certificate, name_claim

# Shares of a function's range. Bounds may differ in their last digits between platforms, and an
# estimate is exact where its theorem's inputs may be binned.
_BOUND_TOLERANCE, _ESTIMATE_TOLERANCE = 1e-9, 1e-3


class VerificationError(Refusal):
    """A certificate claims more than its own inputs support; ``problems`` lists how."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(["The certificate does not verify.", *problems]))
        self.problems = problems


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate:
    """With probability ``confidence_level``, every claim about ``subject`` is true.

    Attributes
    ----------
    confidence_level : float
    method : str
    subject : str
        The predictor that the claims are about, as a noun phrase.
    assumptions : tuple of str
        What must be true for the claims to hold.
    claims : tuple of Claim
    provenance : dict
        Row count, seed, hashes and library versions.
    notes : tuple of str
        Facts that a reader should know, on which the claims do not depend.
    """

    confidence_level: float
    method: str
    subject: str
    assumptions: tuple[str, ...]
    claims: tuple[Claim, ...]
    provenance: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __getitem__(self, metric: str) -> Claim:
        """Return the claim about ``metric`` for the whole population."""
        return self.claim(metric)

    def claim(self, metric: str, *, of: object = None, subgroup: str | None = None) -> Claim:
        """Return the claim about ``metric``, for one class or one subgroup if named."""
        found = [c for c in self.claims if c.metric == metric and c.subgroup == subgroup]
        if of is not None:
            found = [c for c in found if c.of == str(of)]
        if len(found) == 1:
            return found[0]
        if found:
            options = ", ".join(repr(c.of) for c in found[:20])
            raise KeyError(f"Use certificate.claim({metric!r}, of=...) with one of {options}.")
        names = ", ".join(name_claim(c) for c in self.claims[:20])
        raise KeyError(f"No such claim about {metric!r}. This certificate has: {names}.")

    def to_json(self) -> str:
        """Return the certificate as JSON text, in the current format."""
        return write_fields(vars(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Certificate":
        """Read JSON text that this or any earlier version wrote. Call :meth:`verify` next."""
        return cls(**read_fields(text))

    def verify(self) -> bool:
        """Recompute every claim from its inputs, and add up the failure budget.

        This needs neither data nor model, so it checks the arithmetic, not that the inputs were
        counted honestly or that the assumptions hold.

        Returns
        -------
        True

        Raises
        ------
        VerificationError
        """
        problems = [
            f"{name_claim(claim)}: {problem}" for claim in self.claims for problem in _faults(claim)
        ]
        if not self.claims:
            problems.append("It makes no claim.")
        allowed = Budget.from_confidence(self.confidence_level).delta
        spent = math.fsum(claim.delta for claim in self.claims)
        if not spent <= allowed * (1 + 1e-12):
            problems.append(
                f"Its claims fail with probability up to {spent:.6g}, but a confidence level of "
                f"{self.confidence_level} allows only {allowed:.6g}."
            )
        if problems:
            raise VerificationError(problems)
        return True

    def __str__(self) -> str:
        return describe_certificate(self)

    def __repr__(self) -> str:
        return f"<Certificate: {str(self).splitlines()[0]}>"

    def _repr_html_(self) -> str:
        from riskbound.certificate.notebook import certificate_html

        return certificate_html(self)


def _faults(claim: Claim) -> Iterator[str]:
    try:
        Budget.of(claim.delta)
        estimate, lower, upper = claim.recompute()
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        yield f"its inputs do not suit the theorem {claim.theorem!r} ({error})"
        return
    span = claim.limits[1] - claim.limits[0]
    # A bound near zero that is found as one minus another has only that one's digits.
    last_digits = 1e-15 * span if math.isfinite(span) else 0.0
    if not claim.upper >= upper * (1 - math.copysign(_BOUND_TOLERANCE, upper)) - last_digits:
        yield f"it claims at most {claim.upper:.10g}, but its inputs give {upper:.10g}."
    if not claim.lower <= lower * (1 + math.copysign(_BOUND_TOLERANCE, lower)) + last_digits:
        yield f"it claims at least {claim.lower:.10g}, but its inputs give {lower:.10g}."
    if estimate is None or claim.estimate is None:
        agrees = estimate is claim.estimate
    else:
        size = span if math.isfinite(span) else abs(estimate)
        agrees = abs(claim.estimate - estimate) <= _ESTIMATE_TOLERANCE * size
    if not agrees:
        yield f"its estimate is {claim.estimate}, but its inputs give {estimate}."
