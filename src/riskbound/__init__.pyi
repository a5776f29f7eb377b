from . import bounds, models, plan, report
from .auto.survey import survey
from .bounds.budget import Budget
from .certificate import Certificate, Claim, VerificationError
from .evaluation.certify import certify, certify_losses
from .evaluation.compare import compare
from .evaluation.losses import Loss
from .evaluation.metrics import ErrorQuantile
from .evaluation.posterior import certify_posterior
from .evaluation.private import certify_private
from .methods.complexity import Complexity, diagnose_complexity
from .methods.compression import Compression
from .methods.hold_out import HoldOut
from .methods.pac_bayes import PACBayes
from .methods.privacy import Privacy
from .methods.resampling import Bootstrap, CrossValidation
from .methods.stability import Stability, diagnose_stability
from .reusable import ReusableHoldout
from .search import CertifiedSearch
from .selection.race import Race

__all__ = [
    "Bootstrap",
    "Budget",
    "Certificate",
    "CertifiedSearch",
    "Claim",
    "Complexity",
    "Compression",
    "CrossValidation",
    "ErrorQuantile",
    "HoldOut",
    "Loss",
    "PACBayes",
    "Privacy",
    "Race",
    "ReusableHoldout",
    "Stability",
    "VerificationError",
    "bounds",
    "certify",
    "certify_losses",
    "certify_posterior",
    "certify_private",
    "compare",
    "diagnose_complexity",
    "diagnose_stability",
    "models",
    "plan",
    "report",
    "survey",
]

__version__: str
