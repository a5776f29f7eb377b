"""Whether a saved model decides as its certificate says."""

from typing import Any

from riskbound.certificate import Certificate
from riskbound.evaluation.cut import Cut
from riskbound.models.thresholded import Abstaining, Thresholded
from riskbound.storage.run_files import DamagedRun


def check_threshold(certificate: Certificate, model: Any) -> None:
    """Refuse a model with another threshold, or another positive class, than was certified."""
    stored, own = Cut.stored(certificate), None
    if isinstance(model, Thresholded | Abstaining):
        positive = str(model.positive) if isinstance(model, Thresholded) else None
        own = Cut(model.cut, positive, is_chosen=stored is not None and stored.is_chosen)
    if own != stored:
        said, found = (each or "using no threshold" for each in (stored, own))
        raise DamagedRun(f"The certificate is about a model {said}, but the saved one is {found}.")
