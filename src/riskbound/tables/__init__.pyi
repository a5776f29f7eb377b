from .datasets.features import rows_like
from .datasets.training import TrainingData, training_data
from .files.read import read_table
from .read_options import ReadOptions
from .table import Table

__all__ = ["ReadOptions", "Table", "TrainingData", "read_table", "rows_like", "training_data"]
