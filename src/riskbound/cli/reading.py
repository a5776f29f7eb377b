"""The options that say how to read a file, shared by every command that reads one."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from riskbound.tables.read_options import ReadOptions


def _option(flag: str, kind: Any, metavar: str | None, help: str) -> inspect.Parameter:
    option = typer.Option(
        flag, metavar=metavar, help=help, rich_help_panel="Reading the file", show_default=False
    )
    return inspect.Parameter(
        "read_" + flag.removeprefix("--").replace("-", "_"),
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind if kind is bool else kind | None, option],
    )


# By the field of ReadOptions that each one sets.
_OPTIONS = {
    "header": _option("--no-header", bool, None, "No row names the columns: number them from 1."),
    "header_line": _option("--header-line", int, "N", "The line that names the columns."),
    "skip_lines": _option("--skip-line", list[int], "N", "A line that is not data. Repeatable."),
    "sheet": _option("--sheet", str, "NAME", "A workbook's sheet, by name or number."),
    "encoding": _option("--encoding", str, "NAME", "If not UTF-8, UTF-16 or Windows-1252."),
    "separator": _option("--separator", str, "CHAR", "One character, or tab or space."),
    "quotes": _option("--no-quotes", bool, None, "Double quotes are ordinary characters."),
    "decimal": _option("--decimal", str, "MARK", "The decimal mark: point or comma."),
    "date_order": _option("--date-order", str, "ORDER", "For dates like 01/02/03: dmy, mdy, ymd."),
    "missing": _option("--missing", list[str], "TEXT", "Means 'no value', like -200. Repeatable."),
    "not_missing": _option(
        "--not-missing", list[str], "TEXT", "A real value, like NA. Repeatable."
    ),
    "text": _option("--text", list[str], "COL", "A column of categories. Repeatable."),
}


def with_read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a Typer command the reading options, which it receives as one ``read_options``.

    Examples
    --------
    >>> @with_read_options
    ... def count(file: str, *, read_options: ReadOptions) -> None:
    ...     print(file, read_options.decimal)
    >>> count("prices.csv", read_decimal="comma")
    prices.csv ,
    """
    signature = inspect.signature(command, eval_str=True)
    own = [each for each in signature.parameters.values() if each.name != "read_options"]
    parameters = [*own, *_OPTIONS.values()]

    @functools.wraps(command)
    def with_options(*args: Any, **kwargs: Any) -> Any:
        given: dict[str, Any] = {}
        for field, parameter in _OPTIONS.items():
            value = kwargs.pop(parameter.name, parameter.default)
            if isinstance(value, bool):
                given[field] = not value
            elif value is not None:
                given[field] = tuple(value) if isinstance(value, list) else value
        kwargs.setdefault("read_options", ReadOptions(**given))
        return command(*args, **kwargs)

    with_options.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options
