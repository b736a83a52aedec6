"""The choices behind a location–scale model."""

import itertools
import re
from collections.abc import Container, Iterable, Sequence
from typing import Annotated, Literal

from msgspec import Meta, structs

from psycore.core.choices import Json, Levels, Spec

Product = tuple[str, ...]  # columns multiplied: ("a", "b") is their interaction, and ("x", "x") a curve in x
Predictors = tuple[str | Product, ...]
POWER = re.compile(r"\s*(?P<name>.*?)(\^(?P<degree>[1-9]))?\s*")
MOST_CROSSED = 7  # eight columns would have more interactions than an equation may have columns


class LocationScaleSpec(Spec, frozen=True, kw_only=True):
    outcome: str
    group: str
    mean: Predictors = ()
    scale: Predictors = ()
    scale_slope: str | Predictors | None = None
    location_slope: str | Predictors | None = None
    scale_intercept: bool = True  # whether groups differ in their spread at all
    family: Literal["gaussian", "student"] = "gaussian"
    items: tuple[str, ...] = ()  # further grouping columns, which differ in their mean and spread
    item_slopes: dict[str, Predictors] = {}  # noqa: RUF012 (msgspec copies an empty default)
    numbered_within: tuple[str, ...] = ()  # columns within which the group's label is unique
    quadrature_points: Annotated[int, Meta(ge=1, le=61)] | None = None  # 1 is Laplace's approximation
    nodes: Literal["moving", "held"] = "moving"  # of the quadrature, in the last steps of the search
    errors: Literal["model", "clustered"] = "model"  # from the likelihood, or from how the groups disagree
    levels: Levels = {}  # noqa: RUF012

    @property
    def predictors(self) -> tuple[str, ...]:
        return columns_of([*self.mean, *self.scale])

    @property
    def columns(self) -> tuple[str, ...]:
        slopes = columns_of([*products(self.scale_slope), *products(self.location_slope)])
        read = [self.outcome, self.group, *self.predictors, *slopes, *self.items, *self.numbered_within]
        return tuple(dict.fromkeys(read))


def from_format_1(choices: Json) -> Json:
    """Format 1 held the nodes. In a fit that is singular or nearly so, that moves a standard error by up to 3%."""
    return {"nodes": "held"} | choices


def products(predictors: str | Iterable[str | Product] | None) -> list[Product]:
    """Each predictor once, as a product of columns."""
    listed = [predictors] if isinstance(predictors, str) else predictors or ()
    found = ((each,) if isinstance(each, str) else tuple(each) for each in listed)
    return list({tuple(sorted(product)): product for product in found if product}.values())


def columns_of(predictors: str | Iterable[str | Product] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for product in products(predictors) for name in product))


def with_terms_read(spec: LocationScaleSpec, known: Container[str]) -> LocationScaleSpec:
    """With "a*b", "a:b" and "x^2" as products of columns, unless a `known` column has that very name."""

    def read(predictors: Predictors) -> Predictors:
        found: list[str | Product] = []
        for each in predictors:
            found += _expanded(each, known) if isinstance(each, str) and each not in known else [each]
        return tuple(found)

    def slopes(given: str | Predictors | None) -> str | Predictors | None:
        if isinstance(given, str):
            return given if given in known else read((given,))
        return given and read(given)

    return structs.replace(
        spec,
        mean=read(spec.mean),
        scale=read(spec.scale),
        scale_slope=slopes(spec.scale_slope),
        location_slope=slopes(spec.location_slope),
        item_slopes={item: read(given) for item, given in spec.item_slopes.items()},
    )


def crossed(factors: Sequence[Product], most: int | None = None) -> list[Product]:
    """The factors and their interactions, of up to `most` at a time."""
    sizes = range(1, (most or len(factors)) + 1)
    return [sum(chosen, ()) for size in sizes for chosen in itertools.combinations(factors, size)]


def written(predictors: Iterable[Product]) -> Predictors:
    """As a specification keeps them: a single column by its name."""
    return tuple(product[0] if len(product) == 1 else product for product in predictors)


def _expanded(text: str, known: Container[str]) -> Predictors:
    """Text that is no term of known columns stays as it is, for the error to name it."""
    factors = []
    for factor in text.split("*"):
        powers = [POWER.fullmatch(part) for part in factor.split(":")]
        if not all(power and power["name"] in known for power in powers):
            return (text,)
        factors.append(tuple(power["name"] for power in powers if power for _ in range(int(power["degree"] or 1))))
    return written(crossed(factors)) if len(factors) <= MOST_CROSSED else (text,)
