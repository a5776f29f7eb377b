"""Default candidates for a table: a module per family, each with ``recipes(shape)``."""

from contextlib import suppress
from difflib import get_close_matches
from importlib import import_module

from riskbound._base.refusal import Refusal
from riskbound.auto.presets.recipe import Recipe
from riskbound.selection.kinds import TableShape

__all__ = ["FAMILIES", "Recipe", "TableShape", "all_recipes", "family_recipes", "find_recipe"]

FAMILIES = ("resampling", "complexity", "compression", "stability", "pac-bayes", "privacy")


def family_recipes(family: str, shape: TableShape) -> list[Recipe]:
    """Return a family's recipes for this table, its default first; or raise, saying why none."""
    return list(import_module(f"{__name__}.{family.replace('-', '_')}").recipes(shape))


def all_recipes(shape: TableShape) -> list[Recipe]:
    """Return every recipe that applies to this table."""
    found: list[Recipe] = []
    for family in FAMILIES:
        with suppress(ValueError):
            found += family_recipes(family, shape)
    return found


def find_recipe(name: str, shape: TableShape) -> Recipe:
    """Return a recipe by its name, or a family's default by the family's."""
    wanted = _letters(name)
    for family in FAMILIES:
        if wanted == _letters(family):
            return family_recipes(family, shape)[0]
        with suppress(ValueError):
            for recipe in family_recipes(family, shape):
                if wanted == _letters(recipe.name):
                    return recipe
    variants = [recipe.name for recipe in all_recipes(shape)]
    close = get_close_matches(name.lower(), [*FAMILIES, *variants], n=1, cutoff=0.75)
    hint = f" Do you mean {close[0]!r}?" if close else ""
    main = [*(recipe.name for recipe in family_recipes(FAMILIES[0], shape)), *FAMILIES[1:]]
    raise Refusal(
        f"No method {name!r} applies to this table.{hint} Choose from: {', '.join(main)}, or a "
        "variant on the family's page of the manual."
    )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
