"""Recipes of torchaudio's transforms and of Hugging Face's extractors."""

from typing import Any

import numpy as np

from .._errors import Error, InvalidError, TraceError
from .._recipe import Recipe
from .checking import difference, recipe_of_function, sounds
from .tape import loaded


def recipe_of_object(source: Any, sample_rate: int | None) -> Recipe:
    extractor = getattr(source, "feature_extractor", source)
    torch = loaded("torch")
    if hasattr(extractor, "to_json_string"):
        return of_extractor(extractor, settled(getattr(extractor, "sampling_rate", None), sample_rate))
    if torch and isinstance(source, torch.nn.Module):
        rates = (getattr(module, name, None) for module in source.modules() for name in ("orig_freq", "sample_rate"))
        rate = settled(next(filter(None, rates), None), sample_rate)
        return recipe_of_function(lambda samples: source(torch.from_numpy(samples)[None]), rate, ())
    raise InvalidError(
        f"a {type(source).__name__} is no torchaudio transform and no Hugging Face extractor; "
        "Recipe.trace takes a function"
    )


def settled(own: int | None, given: int | None) -> int:
    """A given rate wins: a transform that was left at its default rate was still trained on the audio's."""
    rate = given or own
    if rate is None:
        raise InvalidError("it does not state the rate of its audio; pass sample_rate")
    return rate


def of_extractor(extractor: Any, sample_rate: int) -> Recipe:
    name = type(extractor).__name__
    try:
        recipe = Recipe.from_json(extractor.to_json_string())
    except Error as error:
        raise TraceError(f"could not follow {name}: {error}") from None
    if sample_rate != recipe.sample_rate:
        raise InvalidError(f"{name} takes {recipe.sample_rate} Hz, not {sample_rate} Hz")
    for samples in sounds(sample_rate):
        batch = extractor(samples, sampling_rate=sample_rate, return_tensors="np")
        if found := difference(recipe, samples, np.asarray(batch[extractor.model_input_names[0]], np.float32)):
            raise TraceError(f"could not follow {name}: {found}")
    return recipe
