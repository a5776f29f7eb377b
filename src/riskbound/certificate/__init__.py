"""Claims and certificates: their words, their JSON and their verification."""

from riskbound.certificate.certificate import Certificate, VerificationError, make_certificate
from riskbound.certificate.claim import Claim, make_claim

__all__ = ["Certificate", "Claim", "VerificationError", "make_certificate", "make_claim"]
