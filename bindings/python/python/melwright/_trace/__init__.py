"""Recipes from training code.

While the code runs, `hooks` watch the frameworks, and change no value. The `tape` knows every array that came from the
samples by its contents, so converting, transposing and adding an axis need no watching. `calls` makes a step of a
framework's call, and `arithmetic` of what lies between them, as `operations` names it. Nothing of that is trusted:
`checking` holds the recipe against the code.
"""

from .checking import recipe_of_function
from .objects import recipe_of_object

__all__ = ["recipe_of_function", "recipe_of_object"]
