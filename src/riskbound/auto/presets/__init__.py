"""Default candidates for a table: a module per family, each with ``recipes(shape)``."""

from contextlib import suppress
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
    names = dict.fromkeys([*FAMILIES, *(recipe.name for recipe in all_recipes(shape))])
    raise Refusal(f"No method {name!r} applies to this table. Choose from: {', '.join(names)}.")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
