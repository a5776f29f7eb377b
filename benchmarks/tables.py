"""The tables of a folder, whose label is in `target`."""

from pathlib import Path

from riskbound.tables import read_table, training_data


def read_tables(folder, names=None, max_rows=12_000, task="classification"):
    """Yield the name, features and target of each table of one task."""
    for path in sorted(Path(folder).glob("*.csv*")):
        name = path.name.split(".")[0]
        if not names or name in names:
            data = training_data(read_table(path), target="target", independent=True)
            if data.task == task and len(data.y) <= max_rows:
                yield name, data.X, data.y
