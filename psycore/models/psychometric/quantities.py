"""Everything that is read off a curve, in stimulus units, and what each estimate means."""

import numpy as np
from numpy.typing import ArrayLike

from psycore.core.errors import InputError
from psycore.models.psychometric.counts import Axis
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array

DEFINITIONS = {
    "pse": ("PSE", "The level at which the whole curve is .5."),
    "centre": ("Centre", "The middle of the window: for asynchronies, the point of subjective simultaneity (PSS)."),
    "shift": ("Shift", "The PSE, or the centre, less the standard."),
    "threshold": ("Threshold", "The level at the chosen proportion, or halfway between the asymptotes."),
    "jnd": ("JND", "Half the distance from 25% to 75% of the curve's rise."),
    "window": ("Window", "The distance between the two sides."),
    "left": ("Left side", "The lower of the two levels at which an edge of the curve is at half its height."),
    "right": ("Right side", "The higher of the two levels at which an edge of the curve is at half its height."),
    "weber": ("Weber fraction", "The JND divided by the standard."),
    "midpoint": ("Midpoint", "The level halfway between the asymptotes."),
    "width": ("Width", "The distance from 5% to 95% of the curve's rise."),
    "slope": ("Slope", "The change in proportion for one stimulus unit, at the midpoint."),
    "mu": ("μ", "The Gaussian's mean, in stimulus units."),
    "sigma": ("σ", "The Gaussian's SD; in natural-log units on a log axis."),
    "sigma_left": ("σ, left side", "The scale of the window's left edge: the smaller, the sharper."),
    "sigma_right": ("σ, right side", "The scale of the window's right edge: the smaller, the sharper."),
    "alpha": ("α", "The level at which the sigmoid's argument, β(x − α) or on a log axis β ln(x/α), is zero."),
    "beta": ("β", "The sigmoid's steepness; negative for a falling curve."),
    "guess": ("Guess rate", "The lower asymptote."),
    "lapse": ("Lapse rate", "One less the upper asymptote."),
    "eta": ("η", "Overdispersion, from 0 (binomial) to 1."),
}
TITLES = {name: title for name, (title, _) in DEFINITIONS.items()}
SPREADS = ("jnd", "width", "window", "sigma", "sigma_left", "sigma_right", "weber")
LOCATIONS = ("pse", "threshold", "midpoint", "mu", "alpha", "centre", "left", "right")
IN_STIMULUS_UNITS = (*LOCATIONS, "shift", "jnd", "width", "window")


def in_ratios(name: str, spec: CurveSpec) -> bool:
    """Whether observers are averaged as logarithms: spreads are skewed, and a small one has a small error."""
    return name in SPREADS or (name in LOCATIONS and spec.axis == "log")


def names(spec: CurveSpec) -> list[str]:
    """Of the estimates that these choices give."""
    form = CurveForm.of(spec)
    blank = np.full((form.size + (spec.method == "bayes"), 1), np.nan)
    return list(quantities(blank, form, Axis(False, 0, 1), np.nan, spec))


def require_reachable(spec: CurveSpec, proportion: float) -> None:
    form = CurveForm.of(spec)
    if form.kind != "sigmoid":
        raise InputError(f"A {form.kind} has no threshold, because it rises and falls. Read its two sides instead.")
    if not form.guess[0] < proportion < 1 - form.lapse[0]:
        raise InputError(
            f"The curve lies between {form.guess[0]:g} and {1 - form.lapse[0]:g}, so it never reaches {proportion:g}."
        )


@np.errstate(all="ignore")  # a flat curve has no midpoint, and a step no width
def quantities(
    parameters: Array, form: CurveForm, axis: Axis, standard: ArrayLike, spec: CurveSpec
) -> dict[str, Array]:
    """A further row of `parameters` is the overdispersion η."""
    found = _of_sigmoid(parameters, form, axis, spec) if form.kind == "sigmoid" else _of_window(parameters, form, axis)
    if spec.standard is not None and form.kind == "sigmoid":
        size = np.where(np.equal(standard, 0), np.nan, np.abs(standard))
        found |= {"shift": found["pse"] - standard, "weber": found["jnd"] / size}
    elif spec.standard is not None:
        found["shift"] = found["centre"] - standard
    return found | dict(zip(["eta"], parameters[form.size :], strict=False))


def _of_sigmoid(parameters: Array, form: CurveForm, axis: Axis, spec: CurveSpec) -> dict[str, Array]:
    a, b, guess, lapse = parameters[:4]

    def at(share: float) -> Array:
        return axis.x((form.sigmoid.quantile(share) - a) / b)

    midpoint = at(0.5)
    pse = axis.x(form.level(parameters, 0.5))
    steepness = b / axis.half_range
    density = form.sigmoid.density(np.asarray(form.anchor))[0]
    found = {
        "pse": pse if form.guess[0] < 0.5 else np.full_like(pse, np.nan),
        "jnd": np.abs(at(0.75) - at(0.25)) / 2,
        "threshold": midpoint if spec.proportion is None else axis.x(form.level(parameters, spec.proportion)),
        "midpoint": midpoint,
        "width": np.abs(at(0.95) - at(0.05)),
        "slope": (1 - guess - lapse) * density * steepness / (midpoint if axis.log else 1),
        "guess": guess,
        "lapse": lapse,
    }
    if spec.sigmoid == "gauss":
        return found | {"mu": midpoint, "sigma": 1 / np.abs(steepness)}
    return found | {"alpha": axis.x(-a / b), "beta": steepness}


def _of_window(parameters: Array, form: CurveForm, axis: Axis) -> dict[str, Array]:
    """Of a bell too, whose sides are where it has half its height."""
    _, b, guess, lapse = form.split(parameters)
    sigmas = axis.half_range / np.abs(b)
    if form.kind == "bell":
        top, half = form.places(parameters)[0], form.breadth / 2 / np.abs(b[0])
        left, right, scales = top - half, top + half, {"sigma": sigmas[0]}
    else:
        left, right = form.places(parameters)
        scales = {"sigma_left": sigmas[0], "sigma_right": sigmas[1]}
    sides = {"left": axis.x(left), "right": axis.x(right)}
    found = {"centre": axis.x((left + right) / 2), "window": sides["right"] - sides["left"]}
    return found | sides | scales | {"guess": guess, "lapse": lapse}
