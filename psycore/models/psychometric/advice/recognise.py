"""The shape and the task that the responses show."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from psycore.models.psychometric.counts import Tally
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.experiment import Experiment
from psycore.models.psychometric.optimum import Criterion, fit_curves
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.present import words

BINS = 9
TURN = 0.2  # how far the proportion must come back on both sides of a peak or trough
CLEAR = 3.5  # and by how many standard errors
MOST_OF_THE_WAY = 0.75
NEARLY_ALL = 0.93
LEAST_FOR_A_WINDOW = 7  # levels: it has five parameters
MOST_FITTED = 8  # curves, those with the most trials
NEAR_ZERO = 0.08  # a floor below this is not that of a forced choice
DECISIVE = 4.0  # log-likelihood by which a task must beat the one that the columns' names suggest
ALTERNATIVES = (2, 3, 4, 8)
WIDE = 10  # the ratio of the highest to the lowest level from which a log axis can matter
ACCURACY = r"(?<!in)corr|(?<![a-z])acc|hits?\b|success|richtig"
DETECTION = r"seen|detect|heard|felt|present"


class Recognised(NamedTuple):
    value: str | float
    reason: str = ""
    doubtful: bool = False


class Outline(NamedTuple):
    """The proportion along the curves, each of which is stretched to its own range of levels."""

    share: Array
    variance: Array

    @classmethod
    def of(cls, curves: Sequence[Tally], directions: Array) -> "Outline":
        places = [way * np.linspace(-1, 1, len(counts.x)) for counts, way in zip(curves, directions, strict=True)]
        bins = np.rint((np.concatenate(places) + 1) / 2 * (BINS - 1)).astype(int)
        k, n = (np.bincount(bins, np.concatenate(part)) for part in zip(*((c.k, c.n) for c in curves), strict=True))
        k, n = k[n > 0], n[n > 0]
        return cls(k / n, (k + 1) * (n - k + 1) / (n + 2) ** 3)

    def turns(self, way: int) -> bool:
        """Whether it has a peak (1) or a trough (−1)."""
        top = int((way * self.share).argmax())
        drops = way * (self.share[top] - self.share)
        clear = drops > np.maximum(TURN, CLEAR * np.sqrt(self.variance[top] + self.variance))
        # An unsteady observer can be far off at one level, so a side needs two, or must come most of the way back.
        sides = (clear[:top], drops[0]), (clear[:top:-1], drops[-1])
        return all(side[:1].any() and (side.sum() > 1 or end > MOST_OF_THE_WAY * drops.max()) for side, end in sides)


def form(experiment: Experiment) -> Recognised:
    curves, spec = experiment.tallies, experiment.spec
    profile = Outline.of(curves, np.ones(len(curves)))
    if not (way := next((way for way in (1, -1) if profile.turns(way)), 0)):
        return Recognised("sigmoid")
    seen = f"Responses {'rise and fall' if way > 0 else 'fall and rise'} again along {spec.stimulus}"
    if spec.sigmoid != "gauss":  # which a bell is
        return Recognised("window", f"{seen}, so the curve is a window with two sides.")
    bell, window = (_forms(spec, way, kind) for kind in ("bell", "window"))
    few = np.median([len(counts.x) for counts in curves]) < LEAST_FOR_A_WINDOW
    # Each further curve moves the difference by about 1 by chance, and a true window gains several times that.
    chance = np.sqrt(min(len(curves), MOST_FITTED) - 1)
    if few or _score(bell, curves) + chance >= _score(window, curves):
        return Recognised("bell", f"{seen}, so the curve is a bell.")
    return Recognised("window", f"{seen}, so the curve is a window with two sides, which fits better than a bell.")


def guess(experiment: Experiment) -> Recognised:
    """The curve's floor: tied to the lapse rate for "which of two", free for yes/no, or 1/n for a forced choice."""
    spec, curves = experiment.spec, experiment.tallies
    if spec.form != "sigmoid":
        return Recognised("free" if spec.form == "bell" else "lapse")
    named = f"{spec.response} {words.label(spec.positive or '')}".lower().replace("_", " ")
    accuracy, detection = (bool(re.search(pattern, named)) for pattern in (ACCURACY, DETECTION))
    profile = Outline.of(curves, experiment.screening.directions)
    floor, error = profile.share[0], np.sqrt(profile.variance[0])
    if floor + 2 * error < NEAR_ZERO or (detection and not accuracy):
        return _yes_or_no(spec) if accuracy or detection else Recognised("lapse")

    rates: list[str | float] = ["lapse", *(1 / count for count in ALTERNATIVES)]
    scores = {rate: _score(CurveForm.of(replace(spec, guess=rate)), curves) for rate in rates}
    expected = 0.5 if accuracy else "lapse"
    best = max(scores, key=scores.__getitem__)
    if scores[best] - scores[expected] < DECISIVE:
        best = expected
    elif scores[best] - scores[0.5] < DECISIVE / 2:  # two alternatives are by far the most usual
        best = 0.5
    if best == "lapse":
        # The upper half of a curve of "which of two" looks just like a forced choice.
        upper_half = abs(floor - 0.5) < 2 * error < 0.2 and profile.share[-1] > NEARLY_ALL
        return _yes_or_no(spec) if accuracy else Recognised(best, "", upper_half and scores[0.5] > scores[best] - 1)
    if spec.proportion is not None and spec.proportion <= float(best):
        return _yes_or_no(spec)
    why = f"{spec.response} reads as accuracy" if best == expected else f"Responses level off near {best:.0%}"
    return Recognised(best, f"{why}, so the task is taken to be a forced choice of {round(1 / float(best))}.")


def axis(experiment: Experiment) -> Recognised:
    levels = np.unique(np.concatenate([counts.x for counts in experiment.tallies]))
    above = levels[levels > 0]
    if (
        levels[0] < 0
        or len(above) < 4
        or above[-1] < WIDE * above[0]
        or (levels[0] == 0 and experiment.spec.guess == 0)
    ):
        return Recognised("linear")
    linear, log = (np.std(np.diff(values)) / np.ptp(values) for values in (above, np.log(above)))
    if log > linear / 2:
        return Recognised("linear")
    return Recognised(
        "log", f"The levels of {experiment.spec.stimulus} rise by equal ratios, so the axis is logarithmic."
    )


def _yes_or_no(spec: CurveSpec) -> Recognised:
    return Recognised("free", f"{spec.response} reads as detection, so the floor is estimated and a threshold given.")


def _forms(spec: CurveSpec, way: int, kind: str) -> CurveForm:
    choices = {"guess": "free", "max_lapse": 0.5} if kind == "bell" else {"guess": "lapse"}
    return CurveForm.of(replace(spec, form=kind, **choices), upside_down=way < 0)


def _score(shape: CurveForm, curves: Sequence[Tally]) -> float:
    """The log-likelihood of some curves, less their number of parameters: half of AIC, with its sign turned."""
    chosen = sorted((counts for counts in curves if np.count_nonzero(counts.x) > 1), key=lambda counts: -counts.n.sum())
    return -float(np.sum(fit_curves(Criterion(shape), chosen[:MOST_FITTED]).loss + shape.estimated))
