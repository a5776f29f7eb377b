"""Formats that know their own cells: Excel, Parquet, JSON Lines and ARFF."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from riskbound._base.labels import fold
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import listing
from riskbound.tables.cells.numbers import EITHER_WAY, number_text
from riskbound.tables.files.grid import TEXT, Cells, Grid, as_decimals, grid_from_rows, trimmed
from riskbound.tables.files.limits import check_size
from riskbound.tables.read_options import READING, ReadOptions


def cell_text(value: object) -> str:
    """Write a typed value as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        text = number_text(value)
        return text + "0" if EITHER_WAY.fullmatch(text) else text  # a stored 1.234 is no thousand
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def read_workbook(data: bytes, name: str, options: ReadOptions) -> Grid:
    """Read the chosen sheet of an Excel or OpenDocument workbook, or the only one with cells."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = options.sheet or _only_sheet(book, name)
        is_excel = b"vnd.oasis.opendocument" not in data[:200]
        sheet = _sheet_named(sheet, book.sheet_names, name)
        chosen = book.get_sheet_by_name(sheet, load_merged_cells=is_excel)
        height, width = chosen.end or (0, 0)
        check_size(name, cells=(height + 1) * (width + 1))
        rows = chosen.to_python(skip_empty_area=False)
        for (top, left), (bottom, right) in chosen.merged_cell_ranges if is_excel else []:
            # A cell merged down a column, such as a patient's id, belongs to each of its rows.
            for row in rows[top + 1 : bottom + 1] if left == right <= width else []:
                row[left] = rows[top][left]
    except calamine.CalamineError as error:
        raise Refusal(
            f"{name} cannot be opened as a workbook ({error}). Save it again without a password or "
            "any stray cell far outside the table, or save the table as CSV."
        ) from error
    texts = ([*map(cell_text, row)] for row in rows)
    grid = grid_from_rows(enumerate(texts, 1), name, options.trim)
    grid.unit = "row"
    if len(book.sheet_names) > 1:
        grid.notes.append(f"Read sheet {chosen.name!r} of {name}.")
    return grid


def _only_sheet(book: Any, name: str) -> str:
    """Return the one sheet that holds a table, passing over hidden ones and short notes."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    shapes = {}
    for entry in book.sheets_metadata:
        if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(entry.name, load_merged_cells=False)
            shapes[entry.name] = sheet.height, sheet.width
    filled = [title for title, (height, _) in shapes.items() if height]
    tables = [title for title, (height, width) in shapes.items() if height * width**2 > 10]
    if len(tables or filled) > 1:
        raise Refusal(
            f"{name} has several sheets: {listing(filled)}.", "Choose one with {sheet}.", **READING
        )
    return str((tables or filled or book.sheet_names)[0])


def _sheet_named(wanted: str, sheets: list[str], name: str) -> str:
    numbered = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    found = (numbered | {fold(sheet): sheet for sheet in sheets}).get(fold(wanted))
    if found is None:
        fix = Message("Give {sheet} one of {sheets}.", sheets=listing(sheets), **READING)
        raise Refusal(f"{name} has no sheet {wanted!r}.", fix)
    return found


def read_parquet(data: bytes, name: str, trim: bool) -> Grid:
    """Read a Parquet file, keeping its doubles as they are."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise Refusal(
            f"{name} is a Parquet file, which needs pyarrow: pip install pyarrow."
        ) from None
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        about = file.metadata
        check_size(
            name,
            rows=about.num_rows,
            columns=about.num_columns,
            cells=about.num_rows * about.num_columns,
            bytes=sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)),
        )
        table = file.read(use_threads=False).flatten()
    except (pyarrow.ArrowException, OSError) as error:
        raise Refusal(f"{name} is a damaged Parquet file ({error}). Save it again.") from error

    def cells(column: Any) -> Cells:
        if pyarrow.types.is_float64(column.type):
            return np.array(column.to_numpy())
        if pyarrow.types.is_float32(column.type):  # 0.1, as in a CSV file, not 0.10000000149
            return as_decimals(column.to_numpy())
        if pyarrow.types.is_integer(column.type) and not column.null_count:
            return np.asarray(column.to_numpy())
        return np.array(trimmed([*map(cell_text, column.to_pylist())], trim), TEXT)

    columns = [cells(column) for column in table.columns]
    lines = np.arange(1, table.num_rows + 1)
    return Grid(columns, lines, np.full_like(lines, len(columns)), "row", names=table.column_names)


def json_lines(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and its JSON value."""
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("```"):
            yield number, _parse_json(line.rstrip(), name, number)


def json_document(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    """Number the values of a JSON list. Any other document is one value."""
    text = "".join("\n" if line.startswith("```") else line for line in lines)
    document = _parse_json(text, name, 1)
    return enumerate(document if isinstance(document, list) else [document], 1)


def _parse_json(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise Refusal(
            f"{name}, line {line}: this is not valid JSON ({getattr(error, 'msg', error)}). A "
            "table in JSON is one whole object on each line, or one list of objects.",
            "Fix it, copy it again if it is cut short, or pass {skip_lines}.",
            **READING,
        ) from None


def grid_from_records(records: Iterable[tuple[int, Any]], name: str, trim: bool) -> Grid:
    """Gather (line, object) pairs into columns. Nested keys are joined by a dot."""
    positions: dict[str, int] = {}

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, record in records:
            if not isinstance(record, Mapping):
                raise Refusal(
                    f'{name}: record {line} is not a JSON object. Write each row as {{"column": '
                    "value, ...}."
                )
            cells = dict(_flatten(record))
            for key in cells:
                positions.setdefault(key, len(positions))
            yield line, [cells.get(key, "") for key in positions]

    grid = grid_from_rows(rows(), name, trim)
    grid.names = list(positions)
    _merge_keys_typed_differently(grid)
    return grid


def _flatten(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count(".") < 8:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", cell_text(value)


def _merge_keys_typed_differently(grid: Grid) -> None:
    """Make one column of "Age" and "age", unless some record has both."""
    names: list[str] = []
    columns: list[Cells] = []
    seen: dict[str, int] = {}
    for key, cells in zip(grid.names or [], grid.columns, strict=False):
        twin = seen.setdefault(fold(key), len(names))
        if twin < len(names) and not np.any((columns[twin] != "") & (cells != "")):
            columns[twin] = np.strings.add(columns[twin], cells)
        else:
            names.append(key)
            columns.append(cells)
    grid.names, grid.columns = names, columns


def read_arff(lines: Iterable[str], name: str, trim: bool) -> Grid:
    """Read Weka's format. Attributes that it declares nominal stay categories."""
    import arff

    line = 0

    def counted() -> Iterator[str]:
        nonlocal line
        for text in lines:
            line += 1
            yield text.strip().replace("\t", " ")

    try:
        content = arff.load(counted(), return_type=arff.DENSE_GEN)
        rows = ((line, [*map(cell_text, row)]) for row in content["data"])
        grid = grid_from_rows(rows, name, trim)
    except arff.ArffException as error:
        error.line = line
        raise Refusal(f"{name} is not valid ARFF: {error} Fix that line.") from error
    grid.names = [attribute for attribute, _ in content["attributes"]]
    grid.declared_text = {key for key, kind in content["attributes"] if isinstance(kind, list)}
    return grid
