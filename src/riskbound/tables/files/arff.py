"""Weka's ARFF: dense or sparse, with weights, dates and relational attributes."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from riskbound._base.refusal import Refusal
from riskbound._base.words import counted, quoted
from riskbound.tables.cells.spellings import Spellings
from riskbound.tables.files.formats import cell_text
from riskbound.tables.files.grid import Grid, grid_from_rows
from riskbound.tables.files.limits import check_shape
from riskbound.tables.files.texts import trimmed

Lines = Iterator[tuple[int, str]]
# As in Weka, commas and spaces alike part the values. A lone quote is one that never closes.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}'"]|[^\s,{}%]+""")
_IS_FANCY = re.compile(r"""['"{%]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
# Java's date patterns, by letter and then by whether it is written at most twice, thrice or more.
_DATE_FIELDS = {
    **{letter: 3 * each for letter, each in zip("dDHhmsSaZXz", "djHIMSfpzzZ", strict=True)},
    **{"y": "yYY", "Y": "yYY", "M": "mbB", "E": "aaA"},
}


class _Attribute(NamedTuple):
    name: str
    kind: str
    read: Callable[[str], str]  # to a cell; raises KeyError or ValueError on a wrong value
    omitted: str  # the value that a sparse row leaves out


def read_arff(lines: Iterable[str], name: str, trim: bool) -> Grid:
    """Read Weka's format. Attributes that it declares nominal stay categories."""
    stripped = ((number, line.strip()) for number, line in enumerate(lines, 1))
    content = ((number, line) for number, line in stripped if line and line[0] != "%")
    attributes = _header(content, name)
    weighted: list[int] = []
    rows = list(content)  # counted first: a short sparse row stands for any number of cells
    check_shape(name, len(rows), len(attributes), sum(len(text) for _, text in rows))
    grid = grid_from_rows(_rows(iter(rows), attributes, name, weighted), name, trim=False)
    for at, (attribute, cells) in enumerate(zip(attributes, grid.columns, strict=False)):
        spellings, values = Spellings.of(cells), []
        for code, text in enumerate(spellings.texts):
            try:
                values.append("" if text in ("?", "") else attribute.read(_unquoted(text)))
            except (KeyError, ValueError):
                raise _invalid(
                    name,
                    int(grid.lines[spellings.first_row(code)]),
                    f"{quoted(text)} is no value of the {attribute.kind} {quoted(attribute.name)}",
                ) from None
        grid.columns[at] = trimmed(values, trim)[spellings.codes]
    grid.names = [each.name for each in attributes]
    grid.declared_text = {each.name for each in attributes if each.kind == "nominal attribute"}
    if weighted:
        some = counted(len(weighted), "row")
        grid.notes.append(f"Ignored the weights of {some} of {name}: each row counts once.")
    return grid


def _invalid(name: str, line: int, problem: str) -> Refusal:
    return Refusal(f"{name} is not valid ARFF: on line {line}, {problem}. Fix that line.")


def _tokens(text: str, name: str, line: int) -> list[str]:
    tokens = _TOKEN.findall(text)
    if "'" in tokens or '"' in tokens:
        raise _invalid(name, line, "a quote does not close")
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def _unquoted(token: str) -> str:
    def meant(escape: re.Match[str]) -> str:
        text = escape[1]
        return (
            _ESCAPES.get(text, text)
            if len(text) == 1
            else escape[0].encode().decode("unicode_escape")
        )

    is_quoted = token[0] in "'\""
    return re.sub(r"\\(u[0-9a-fA-F]{4}|[0-7]{3}|.)", meant, token[1:-1]) if is_quoted else token


def _header(lines: Lines, name: str) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    line = depth = 0
    for line, text in lines:
        if text.lower().startswith(("@relation", "#", "//", "```")):
            continue
        keyword, *words = _tokens(text, name, line) or [""]
        keyword = keyword.lower()
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@end":
            depth -= 1
        elif keyword == "@attribute" and len(words) > 1:
            latest = words
            while words[1] == "{" and "}" not in latest and (more := next(lines, None)):
                words += (latest := _tokens(more[1], name, more[0]))
            if not depth:  # those inside a relational attribute describe its one quoted value
                attributes.append(_attribute(words, name, line))
            depth += words[1].lower() == "relational"
        elif keyword not in ("@inputs", "@outputs", "@input", "@output"):  # KEEL adds these
            raise _invalid(name, line, f"{quoted(text)} declares no attribute")
    raise _invalid(name, line, "the file ends before @data")


def _attribute(words: list[str], name: str, line: int) -> _Attribute:
    title, kind, rest = _unquoted(words[0]), words[1].lower().partition("[")[0], words[2:]
    if kind == "{" and "}" in rest:
        values = [*map(_unquoted, rest[: rest.index("}")])]
        known = dict(zip(values, values, strict=True))
        return _Attribute(title, "nominal attribute", known.__getitem__, rest[0] if values else "?")
    if kind in ("numeric", "real", "integer"):  # all one to Weka
        return _Attribute(title, "numeric attribute", _number, "0")
    if kind in ("string", "relational"):
        return _Attribute(title, "string attribute", str, "?")
    if kind == "date":
        pattern = _date_pattern(_unquoted(rest[0])) if rest else None

        def date(text: str) -> str:
            return str(
                datetime.strptime(text, pattern) if pattern else datetime.fromisoformat(text)
            )

        epoch = datetime(1970, 1, 1, tzinfo=UTC).strftime(pattern or "%Y-%m-%d")
        return _Attribute(title, "date attribute", date, f"'{epoch}'")
    raise _invalid(name, line, f"{quoted(title)} has no known type")


def _number(text: str) -> str:
    return str(int(text)) if text.lstrip("-").isdigit() else cell_text(float(text))


def _date_pattern(java: str) -> str:
    def field(match: re.Match[str]) -> str:
        if letter := match["letter"]:
            length = 4 if match[0] == "y" else min(max(len(match[0]), 2), 4)
            return "%" + _DATE_FIELDS.get(letter, "!!!")[length - 2]
        return (match[0].strip("'") or "'").replace("%", "%%")

    return re.sub(r"'[^']*'|%|(?P<letter>[a-zA-Z])(?P=letter)*", field, java)


def _rows(
    lines: Lines, attributes: list[_Attribute], name: str, weighted: list[int]
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's values as written, and list in ``weighted`` the lines that have weights."""
    width, omitted = len(attributes), [each.omitted for each in attributes]
    for line, text in lines:
        values = [] if _IS_FANCY.search(text) or " " in text or "\t" in text else text.split(",")
        if len(values) != width:
            values = _tokens(text, name, line)
            if len(values) > 3 and values[-3::2] == ["{", "}"]:
                if not re.fullmatch(r"1(\.0*)?", values[-2]):
                    weighted.append(line)
                del values[-3:]
            if values[:1] == ["{"]:
                values = _filled_out(values, omitted, name, line)
        if len(values) != width:
            found = f"there are {counted(len(values), 'value')} for {counted(width, 'attribute')}"
            raise _invalid(name, line, found)
        yield line, values


def _filled_out(tokens: list[str], omitted: list[str], name: str, line: int) -> list[str]:
    """Return all the values of a sparse row, ``{1 x, 3 y}``."""
    values, places = omitted.copy(), tokens[1:-1:2]
    is_placed = all(each.isdecimal() and int(each[:20]) < len(values) for each in places)
    if tokens[-1] != "}" or len(tokens) % 2 or not is_placed:
        raise _invalid(name, line, "a sparse row is not pairs of an attribute's index and a value")
    for place, value in zip(places, tokens[2:-1:2], strict=True):
        values[int(place)] = value
    return values
