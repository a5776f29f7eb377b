"""The usual kinds of model for a table."""

from riskbound.selection.kinds.catalogue import KINDS, ModelKind, default_candidates
from riskbound.selection.kinds.offer import Offer, TableShape, logistic, table_pipeline

__all__ = [
    "KINDS",
    "ModelKind",
    "Offer",
    "TableShape",
    "default_candidates",
    "logistic",
    "table_pipeline",
]
