from .datasets.new_rows import NewRows, read_new_rows
from .datasets.own_rows import describe_rows
from .datasets.training import TrainingData, training_data
from .files.frames import as_table
from .files.read import read_table
from .read_options import ReadOptions
from .table import Table

__all__ = [
    "NewRows",
    "ReadOptions",
    "Table",
    "TrainingData",
    "as_table",
    "describe_rows",
    "read_new_rows",
    "read_table",
    "training_data",
]
