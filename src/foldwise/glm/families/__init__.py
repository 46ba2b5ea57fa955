"""The families, and finding one by name."""

from collections.abc import Mapping
from typing import Any

from foldwise.errors import InputError, unknown_name
from foldwise.glm.families.base import Family
from foldwise.glm.families.binomial import Binomial
from foldwise.glm.families.cox import Cox
from foldwise.glm.families.gamma import Gamma
from foldwise.glm.families.gaussian import Gaussian, MultiGaussian
from foldwise.glm.families.multinomial import Multinomial
from foldwise.glm.families.negative_binomial import NegativeBinomial
from foldwise.glm.families.poisson import Poisson
from foldwise.glm.families.tweedie import Tweedie

__all__ = [
    "FAMILIES",
    "Binomial",
    "Cox",
    "Family",
    "Gamma",
    "Gaussian",
    "MultiGaussian",
    "Multinomial",
    "NegativeBinomial",
    "Poisson",
    "Tweedie",
    "family_from_dict",
    "resolve_family",
]

FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for family in (
        Gaussian,
        Binomial,
        Multinomial,
        Poisson,
        NegativeBinomial,
        Gamma,
        Tweedie,
        MultiGaussian,
        Cox,
    )
}


def family_from_dict(description: Mapping[str, Any]) -> Family:
    """The built-in family with this name and these parameters."""
    parameters = dict(description)
    name = str(parameters.pop("name", None)).strip().lower().replace("-", "_")
    if name not in FAMILIES:
        raise unknown_name("family", name, FAMILIES)
    try:
        return FAMILIES[name](**parameters)
    except TypeError as error:
        raise InputError(
            f"The {name} family was not given the right parameters ({error}). "
            f"Pass an object, as in family=foldwise.{FAMILIES[name].__name__}(...)."
        ) from error


def resolve_family(family: str | Family) -> Family:
    """A family from its name or from itself."""
    if isinstance(family, str):
        return family_from_dict({"name": family})
    if not isinstance(family, Family):
        raise InputError(
            f"family={family!r} is neither a name nor a family object. "
            f"Use one of {', '.join(FAMILIES)}, or an instance of a foldwise.Family subclass."
        )
    return family
