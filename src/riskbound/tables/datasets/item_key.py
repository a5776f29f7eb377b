"""An item's id that takes several columns, such as a task and a number within it."""

from collections.abc import Sequence
from dataclasses import replace

from riskbound.tables.datasets import complete
from riskbound.tables.datasets.result_files import ResultFile
from riskbound.tables.files.texts import Texts
from riskbound.tables.files.unread import Columns, as_held


def with_key(
    files: Sequence[ResultFile], parts: Sequence[str]
) -> tuple[list[ResultFile], str | None]:
    """Return the files with one column that identifies an item, and its name."""
    if len(parts) < 2 or files[0].is_log:
        return list(files), next(iter(parts), None)
    name, keyed = " and ".join(parts), []
    for file in files:
        ids = zip(*(complete.item_ids(file.table, part) for part in parts), strict=True)
        held = {each: as_held(file.table.cells, each) for each in file.table.columns}
        cells = Columns(held | {name: Texts.of([*map(str, ids)])})
        keyed.append(replace(file, table=replace(file.table, cells=cells)))
    return keyed, name
