from riskbound.metrics import METRICS

CLASS_METRICS = [name for name, metric in METRICS.items() if metric.task == "classification"]
REGRESSION_METRICS = [name for name, metric in METRICS.items() if metric.task == "regression"]
