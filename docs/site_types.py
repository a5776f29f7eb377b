"""A Griffe extension, so that the API page shows each argument's real default."""

import re

from griffe import Extension

_CHOICES = re.compile(r"^(\w[\w, ]* : )\{(.+)\}", re.MULTILINE)
_NO_TYPE = re.compile(r"^(\w[\w, ]*) : optional$", re.MULTILINE)


class PlainTypes(Extension):
    """Griffe takes the first of `{"a", "b"}` for the default, whatever the signature says."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            text = _CHOICES.sub(
                lambda found: found[1] + found[2].replace(", ", " or "), obj.docstring.value
            )
            obj.docstring.value = _NO_TYPE.sub(r"\1", text)
