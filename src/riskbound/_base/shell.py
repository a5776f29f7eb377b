"""Commands that we print for the user to run. A POSIX shell gives each word back unchanged."""

import os
import re
import shlex

from riskbound._base.words import CONTROLS

_UNPRINTABLE = re.compile(f"({CONTROLS.pattern}+)")


def shell_words(*words: object) -> str:
    r"""Quote each word. A ``Path`` that would be taken for an option or a home folder gets ``./``.

    >>> from pathlib import Path
    >>> print(shell_words("riskbound", "verify", Path("-my run"), "$HOME", "a\tb"))
    riskbound verify './-my run' '$HOME' a"$(printf '\011')"b
    """
    return " ".join(map(_word, words))


def shell_flag(flag: str, value: object) -> str:
    """Return an option with its value.

    >>> shell_flag("--missing", -200), shell_flag("--group", "patient id")
    ('--missing=-200', "--group 'patient id'")
    """
    word = _word(value)
    return flag + ("=" if word.startswith(("-", "'-")) else " ") + word


def _word(word: object) -> str:
    text = str(word)
    if isinstance(word, os.PathLike) and text.startswith(("-", "~")):
        text = f"./{text}"
    parts = enumerate(_UNPRINTABLE.split(text))
    return "".join((_printed if at % 2 else _quoted)(part) for at, part in parts if part) or "''"


def _quoted(text: str) -> str:
    quoted = shlex.quote(text)
    return f"'{text}'" if quoted.startswith("=") else quoted  # zsh expands =name


def _printed(controls: str) -> str:
    """Have the shell make what no terminal or page may be sent. Older shells lack ``$'...'``."""
    is_from_path = all("\udc80" <= each <= "\udcff" for each in controls if each >= "\ud800")
    data = controls.encode(errors="surrogateescape" if is_from_path else "surrogatepass")
    return "\"$(printf '" + "".join(f"\\{byte:03o}" for byte in data) + "')\""
