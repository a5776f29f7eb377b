"""What is measured: an entry for each metric, listed in ``catalogue.py``."""

from riskbound.metrics.catalogue import (
    METRICS,
    check_metrics,
    default_metric,
    metric_named,
    name_metrics,
    selecting_first,
)
from riskbound.metrics.metric import Cap, MeanMetric, Metric
from riskbound.metrics.outputs import Outputs

__all__ = [
    "METRICS",
    "Cap",
    "MeanMetric",
    "Metric",
    "Outputs",
    "check_metrics",
    "default_metric",
    "metric_named",
    "name_metrics",
    "selecting_first",
]
