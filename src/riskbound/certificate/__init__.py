"""Claims and certificates: their words, their JSON and their verification."""

from riskbound.certificate.certificate import Certificate, VerificationError, make_certificate
from riskbound.certificate.claim import Claim, make_claim
from riskbound.certificate.view import Caution

__all__ = ["Caution", "Certificate", "Claim", "VerificationError", "make_certificate", "make_claim"]
