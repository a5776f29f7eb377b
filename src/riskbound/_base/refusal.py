"""Refusals, and messages whose options each front end spells in its own way."""

from collections.abc import Callable
from dataclasses import dataclass
from string import Formatter
from typing import Any, Self


@dataclass(frozen=True)
class Option:
    """Something that the user can set: an argument in Python, a flag on the command line.

    ``python`` replaces the usual ``name=value``, as where the value is a class.
    """

    name: str
    value: object = None
    python: str | None = None

    def __str__(self) -> str:
        return self.python or (self.name if self.value is None else f"{self.name}={self.value!r}")


@dataclass(frozen=True)
class Either:
    """Words that suit only Python, and those, if any, that replace them on the command line."""

    python: str
    command: str = ""

    def __str__(self) -> str:
        return self.python


class Message(str):
    """Text that names options. As a string it spells them for Python.

    The template must be a literal. Users' text goes in ``fields``, and so stays text. A field
    that is not given is the option of that name.

    Examples
    --------
    >>> message = Message("{column} repeats. Pass {groups}.", column="{id}")
    >>> message, message.spell(lambda option: f"--{option.name}")
    ('{id} repeats. Pass groups.', '{id} repeats. Pass --groups.')
    """

    parts: tuple[object, ...]

    def __new__(cls, template: str = "", /, **fields: object) -> Self:
        parts: list[object] = []
        for text, name, style, conversion in Formatter().parse(template):
            parts.append(text)
            if name is not None:
                value = fields.get(name, Option(name))
                value = repr(value) if conversion else value
                parts.append(format(value, style) if style else value)
        return cls.of(*parts)

    @classmethod
    def of(cls, *parts: object) -> Self:
        """Join plain text, options, messages and refusals, with nothing between them."""
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(p.message if isinstance(p, Refusal) else p for p in parts)
        return message

    def spell(self, flag: Callable[[Option], str]) -> str:
        """Return the text for the command line, where ``flag`` spells an option."""

        def spelt(part: object) -> str:
            if isinstance(part, Message):
                return part.spell(flag)
            if isinstance(part, Either):
                return part.command
            return flag(part) if isinstance(part, Option) else str(part)

        return "".join(map(spelt, self.parts))

    def __reduce__(self) -> tuple[Any, ...]:
        return Message.of, self.parts


class Refusal(ValueError):
    """The input cannot be certified as it is. The message gives the cause and the fix.

    ``cause`` is plain text or a :class:`Message`. ``fix`` is a message, or the template of one.

    Examples
    --------
    >>> print(Refusal("There are 3 classes.", "Name one with {pos_label}."))
    There are 3 classes. Name one with pos_label.
    """

    def __init__(self, cause: object, fix: str = "", /, **fields: object) -> None:
        fix = fix if isinstance(fix, Message) else Message(fix, **fields)
        self.message = Message.of(cause, " " if fix and str(cause) else "", fix)
        super().__init__(self.message)


# The method that works wherever another is refused.
HOLD_OUT = Option("method", "hold-out", python="HoldOut")


class NotCertified(Refusal):
    """The input is sound, but no threshold can be certified to meet the target. Commands exit 1.

    Attributes
    ----------
    n_needed : int or None
        About how many certifying rows, or groups, would do. None if it takes a better model.
    """

    n_needed: int | None = None

    def needing(self, n_needed: int | None) -> Self:
        """Note how many units would do, and return the refusal."""
        self.n_needed = n_needed
        return self


# What code raises on a file's values that are of the wrong type or shape. A reader that meets one
# says which file it was reading.
MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
