"""What must be true for a guarantee to hold."""

from typing import Any, Self

# The code of an assumption that the caller wrote, about which nothing more is known.
STATED = "stated"
_VOID_IF = {STATED: "That is untrue. It was not checked here: ask whoever made the model."}


class Assumption(str):
    """A sentence that completes "It assumes that ...", with a code by which programs know it.

    Logic asks for the code, never the words, so the words may change between releases.

    Examples
    --------
    >>> capped = Assumption.define("at-most", "no loss is over {limit:g}", void_if="One is.")
    >>> capped(limit=2), capped(limit=2).code, capped.void_if
    ('no loss is over 2', 'at-most', 'One is.')
    """

    code: str

    def __new__(cls, text: str, code: str = STATED) -> Self:
        assumption = super().__new__(cls, text)
        assumption.code = code
        return assumption

    @classmethod
    def define(cls, code: str, text: str, *, void_if: str = _VOID_IF[STATED]) -> Self:
        """Name a kind of assumption. Certificates store ``code``, so it must keep its meaning."""
        _VOID_IF[code] = void_if
        return cls(text, code)

    @property
    def void_if(self) -> str:
        """How it comes to be false in practice."""
        return _VOID_IF.get(self.code, _VOID_IF[STATED])

    def __call__(self, **fields: object) -> Self:
        """Fill in the fields of its text."""
        return self.worded(self.format(**fields))

    def worded(self, text: str) -> Self:
        """Return the same kind of assumption, in other words."""
        return type(self)(text, self.code)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.code)
