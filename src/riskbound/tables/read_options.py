"""What the user can say about a file where the file itself does not."""

from dataclasses import dataclass, fields

from riskbound._base.refusal import Message, Option, Refusal

_SEPARATOR_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
}
_DECIMAL_NAMES = {"point": ".", "dot": ".", "comma": ","}
DATE_ORDERS = ("dmy", "mdy", "ymd")


def reading(name: str, value: object = None) -> Option:
    """Return a field of :class:`ReadOptions` as a message names it."""
    shown = "..." if value is None else repr(value)
    return Option(name, value, f"read_options=ReadOptions({name}={shown})")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Whatever is left unset is taken from the file.

    Parameters
    ----------
    header : bool
        Whether a row names the columns. Without one, they are numbered from 1.
    header_line : int, optional
        The line that names the columns, counted from 1.
    skip_lines : tuple of int
        Lines that are not data, such as a row of units.
    encoding : str, optional
        Needed for anything but UTF-8, UTF-16 and Windows-1252.
    legacy_encoding : str
        The one encoding besides Unicode that is recognised when ``encoding`` is not given.
    separator : str, optional
        One character, or "tab", "space", "comma", "semicolon" or "pipe".
    quotes : bool
        Whether double quotes enclose cells. If not, they are ordinary characters.
    decimal : {".", ","}, optional
        The decimal mark; the other one then separates thousands.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read a date such as 01/02/03.
    sheet : str, optional
        A workbook's sheet, by name or by number from 1.
    missing, not_missing : tuple of str
        More spellings of a missing value, such as "-200", and usual ones that are real values
        here, such as "NA" for Namibia.
    text : tuple of str
        Columns to take as text even where they look like numbers or dates.
    trim : bool
        Whether stray spaces and invisible characters are dropped from text.
    edition : int
        The reading rules. A saved run sets this to those that its training table was read by.
    """

    header: bool = True
    header_line: int | None = None
    skip_lines: tuple[int, ...] = ()
    encoding: str | None = None
    legacy_encoding: str = "cp1252"
    separator: str | None = None
    quotes: bool = True
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    trim: bool = True
    edition: int = 2

    def __post_init__(self) -> None:
        for option, names in (("separator", _SEPARATOR_NAMES), ("decimal", _DECIMAL_NAMES)):
            if (given := getattr(self, option)) is not None:
                object.__setattr__(self, option, names.get(given.lower(), given))
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise self._bad("separator", "one character, or tab or space")
        if self.decimal not in (None, ".", ","):
            raise self._bad("decimal", "point or comma")
        if self.date_order not in (None, *DATE_ORDERS):
            raise self._bad("date_order", "dmy, mdy or ymd")
        if self.header_line is not None and not self.header:
            raise Refusal(
                "", "{header_line} and {header} contradict each other. Give one.", **READING
            )
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise Refusal(
                Message.of(reading("encoding", self.encoding), " is not a known encoding."),
                "Examples are utf-8, cp1250, cp1251, shift_jis and gb18030.",
            ) from None

    def _bad(self, name: str, takes: str) -> Refusal:
        return Refusal(Message.of(reading(name), f" takes {takes}, not {getattr(self, name)!r}."))


DEFAULT_OPTIONS = ReadOptions()
# The fields of a template that names reading options. A switch is only ever turned off.
READING = {
    each.name: reading(each.name, False if each.default is True else None)
    for each in fields(ReadOptions)
}
