from riskbound.metrics import METRICS

# Those that need no subgroups and can choose a model. tests/metrics/ tries the others.
CLASS_METRICS = [n for n, each in METRICS.items() if each.task == "classification" and each.selects]
REGRESSION_METRICS = [name for name, metric in METRICS.items() if metric.task == "regression"]
