from . import bounds, models, plan, report
from ._base.refusal import NotCertified, Refusal
from .auto.certify_table import certify_table
from .auto.compare_table import compare_table
from .auto.monitor_table import monitor_table
from .auto.sample_table import sample_table
from .auto.select import select
from .auto.survey import survey
from .auto.verification import Verification
from .auto.verify import verify
from .bounds.budget import Budget
from .certificate import Certificate, Claim, VerificationError
from .challenge import copy_groups
from .decisions.choose import choose_threshold
from .evaluation.certify import certify, certify_losses
from .evaluation.compare import compare
from .evaluation.monitor import monitor
from .evaluation.posterior import certify_posterior
from .evaluation.private import certify_private
from .methods.complexity import Complexity, diagnose_complexity
from .methods.compression import Compression
from .methods.hold_out import HoldOut
from .methods.pac_bayes import PACBayes
from .methods.privacy import Privacy
from .methods.resampling import Bootstrap, CrossValidation
from .methods.stability import Stability, diagnose_stability
from .metrics.error_quantile import ErrorQuantile
from .metrics.given import Loss
from .plan.verdicts import check_requirements
from .reusable import ReusableHoldout
from .sampling.draw import Draw, sample
from .search import CertifiedSearch
from .selection.race import Race
from .storage.run import Run, load
from .storage.run_files import save_certificate
from .tables.read_options import ReadOptions

__all__ = [
    "Bootstrap",
    "Budget",
    "Certificate",
    "CertifiedSearch",
    "Claim",
    "Complexity",
    "Compression",
    "CrossValidation",
    "Draw",
    "ErrorQuantile",
    "HoldOut",
    "Loss",
    "NotCertified",
    "PACBayes",
    "Privacy",
    "Race",
    "ReadOptions",
    "Refusal",
    "ReusableHoldout",
    "Run",
    "Stability",
    "Verification",
    "VerificationError",
    "bounds",
    "certify",
    "certify_losses",
    "certify_posterior",
    "certify_private",
    "certify_table",
    "check_requirements",
    "choose_threshold",
    "compare",
    "compare_table",
    "copy_groups",
    "diagnose_complexity",
    "diagnose_stability",
    "load",
    "models",
    "monitor",
    "monitor_table",
    "plan",
    "report",
    "sample",
    "sample_table",
    "save_certificate",
    "select",
    "survey",
    "verify",
]

__version__: str
