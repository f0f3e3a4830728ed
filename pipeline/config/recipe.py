"""A value such as `recipe.max_epochs` stands for that key of the chosen file in conf/recipe/."""

from collections.abc import Mapping
from typing import Any

PREFIX = "recipe."


def with_recipe(model: Any, recipe: Mapping[str, Any], for_parts: Mapping[str, Any]) -> Any:
    """A part of a model, such as a member of the stack, is not fitted to the data."""
    if isinstance(model, dict):
        return {
            key: with_recipe(value, for_parts if _is_part(value) else recipe, for_parts)
            for key, value in model.items()
        }
    if isinstance(model, list):
        return [with_recipe(item, for_parts, for_parts) for item in model]
    if isinstance(model, str) and model.startswith(PREFIX):
        return recipe.get(model.removeprefix(PREFIX), model)
    return model


def _is_part(value: Any) -> bool:
    return isinstance(value, dict) and "_target_" in value
