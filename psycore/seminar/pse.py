"""From raw answers to proportions to a curve, and what each of its parameters does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.optimum import Criterion
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.models.psychometric.simulate import Observer
from psycore.numerics.arrays import Array, Mask
from psycore.present import theme
from psycore.seminar import marks
from psycore.seminar.curves import Curves, fit_counts
from psycore.seminar.lesson import Control, Lesson, Plot, Position, Scene, span

SAMPLES = 200
LEVELS = np.linspace(0.1, 0.9, 11)
TIE = 5e-4  # in σ. Where both rates come out as zero the two fits are one, but for rounding
STEEP = 0.065  # a σ at which the outer levels are easy, so that an error there can only be a guess or a lapse
X = np.linspace(0.05, 0.95, 90)
RIGID = Criterion(CurveForm(SIGMOIDS["gauss"], (0, 0), (0, 0)))
ALLOWING = Criterion(CurveForm(SIGMOIDS["gauss"], (0, 0.45), (0, 0.3)))
MATHEMATICS = r"""
The chance of answering "test" at level $x$ is $\psi(x) = \gamma + (1 - \gamma - \lambda)\,\Phi((x - \mu)/\sigma)$.
$\mu$ moves the curve, $\sigma$ flattens it, the guess rate $\gamma$ lifts its floor, and the lapse rate $\lambda$
lowers its ceiling. The **point of subjective equality** is where $\psi = .5$, which is $\mu$ if $\gamma = \lambda$.
With $\lambda$ fixed at zero, one wrong answer at an easy level is almost impossible, so maximum likelihood flattens
the whole curve to make room for it. On the right, a line is the median of the samples and a band holds the middle 80%.
"""


class Setting(NamedTuple):
    trials: int = 30
    mu: float = 0.5
    sigma: float = 0.11
    guess: float = 0.0
    lapse: float = 0.0
    slips: int = 0

    @property
    def observer(self) -> Observer:
        return Observer(self.mu, ndtri(0.75) * self.sigma, self.guess, self.lapse)

    @property
    def pse(self) -> float:
        return self.mu + self.sigma * ndtri((0.5 - self.guess) / (1 - self.guess - self.lapse))


class Slider(NamedTuple):
    field: str  # of a Setting
    title: str
    values: Sequence[float]
    start: int
    watched: str = "sigma"  # the estimate that is followed over many samples
    rivals: bool = False  # whether a fit with guess and lapse is set against one without


SLIDERS = {
    "Trials": Slider("trials", "Trials at each level", (2, 3, 5, 10, 20, 30, 60), 3, "pse"),
    "μ": Slider("mu", "True μ", (0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65), 3, "pse"),
    "σ": Slider("sigma", "True σ", (0.06, 0.09, 0.12, 0.15, 0.18, 0.21, 0.24), 2),
    "Guess": Slider("guess", "True guess rate", (0, 0.05, 0.1, 0.2, 0.3), 2, rivals=True),
    "Lapse": Slider("lapse", "True lapse rate", (0, 0.02, 0.05, 0.1, 0.2), 3, rivals=True),
    "One slip": Slider("slips", "Slips at the highest level", (0, 1, 2, 3), 1, rivals=True),
}
NAMES = {"pse": "PSE", "sigma": "σ"}


def build(rng: np.random.Generator, vary: str) -> Scene:
    slider = SLIDERS[vary]
    usual = Setting(sigma=STEEP) if slider.rivals else Setting()
    settings = [usual._replace(**{slider.field: value}) for value in slider.values]  # type: ignore[arg-type]
    luck = rng.random((len(LEVELS), max(each.trials for each in settings), SAMPLES))
    jitter = rng.uniform(-1, 1, (2, *luck.shape[:2]))
    answers = [answered(each, luck) for each in settings]
    criteria = {theme.BLUE: ALLOWING, theme.ORANGE: RIGID} if slider.rivals else {theme.BLUE: RIGID}
    fits = [
        [
            fit_counts(criterion, LEVELS, given.sum(axis=1, dtype=float), given.shape[1])
            for criterion in criteria.values()
        ]
        for given in answers
    ]
    estimates = np.array([[getattr(fit, slider.watched) for fit in row] for row in fits])  # (positions, fits, samples)
    truths = [getattr(each, slider.watched) for each in settings]
    positions = []
    for place, setting in enumerate(settings):
        right = [marks.truth(range(len(truths)), truths, None)]
        for index, colour in enumerate(criteria):
            right += marks.banded_course(estimates[:, index], place, colour)
        left = _one_sample(setting, answers[place][..., 0], jitter, fits[place])
        takeaway, facts = (_rivals if slider.rivals else _alone)(setting, slider.watched, *fits[place])
        positions.append(Position(f"{slider.values[place]:g}", [left, right], takeaway, facts))
    low, high = np.quantile(estimates, marks.MIDDLE, axis=2)
    reach = span(low.min() - 0.02 if slider.watched == "pse" else 0, high.max() + 0.02)
    proportions = span(-0.15, 1.15, tickvals=[0, 0.5, 1])
    panels = [
        Plot("One sample", "Contrast of the test", 'Share "test is higher"', span(0.03, 0.97), proportions),
        Plot(f"{SAMPLES} samples", slider.title, f"Fitted {NAMES[slider.watched]}", theme.ticks(slider.values), reach),
    ]
    return Scene(slider.title, panels, positions, slider.start)


def answered(setting: Setting, luck: Array) -> Mask:
    """(levels, trials, samples). The same luck at every position, so that only the setting moves the answers."""
    given = luck[:, : setting.trials] < setting.observer.proportion(LEVELS)[:, None, None]
    given[-1, : setting.slips] = False
    return given


def _one_sample(setting: Setting, given: Mask, jitter: Array, fits: list[Curves]) -> list[theme.Trace]:
    best, *rigid = fits
    across, up = jitter[:, :, : setting.trials]
    pse = best.pse[0] if best.first_is_a_curve else np.nan
    x, y = LEVELS[:, None] + 0.02 * across, 1.16 * given - 0.08 + 0.035 * up
    return [
        theme.points(x.ravel(), y.ravel(), theme.GREY, "Answers", size=5, opacity=0.6),
        marks.truth(X, setting.observer.proportion(X)),
        theme.points(LEVELS, given.mean(axis=1), theme.BLUE, "Proportions", size=11),
        theme.line(X, best.proportion(X)[:, 0], theme.BLUE, "Fit with guess and lapse" if rigid else "Fit"),
        *(theme.line(X, fit.proportion(X)[:, 0], theme.ORANGE, "Fit without them") for fit in rigid),
        theme.line([0, pse, pse], [0.5, 0.5, -0.15], theme.PINK, "PSE", dash="dot", width=2),
    ]


def _alone(setting: Setting, watched: str, fit: Curves) -> tuple[str, dict[str, float]]:
    answers = len(LEVELS) * setting.trials
    lower, upper = np.quantile(getattr(fit, watched), marks.MIDDLE)
    facts = {"truth": getattr(setting, watched), "lower": lower, "upper": upper}
    many = f"The middle 80% of {SAMPLES} samples have a fitted {NAMES[watched]} between {lower:.3f} and {upper:.3f}."
    if not fit.first_is_a_curve:
        return (
            f"A step fits these {answers} answers as well as any curve, so they give no σ and no exact PSE. {many}",
            facts,
        )
    one = (
        f"From these {answers} answers the PSE is {fit.pse[0]:.3f} (truth {setting.pse:.3f}) "
        f"and σ is {fit.sigma[0]:.3f} (truth {setting.sigma:.3f})."
    )
    return f"{one} {many}", facts | {"pse": fit.pse[0], "sigma": fit.sigma[0]}


def _rivals(setting: Setting, watched: str, allowing: Curves, rigid: Curves) -> tuple[str, dict[str, float]]:
    usual = [float(np.median(fit.sigma)) for fit in (allowing, rigid)]
    gain = np.abs(rigid.sigma - setting.sigma) - np.abs(allowing.sigma - setting.sigma)
    nearer, further = float(np.mean(gain > TIE)), float(np.mean(gain < -TIE))
    takeaway = (
        f"The true σ is {setting.sigma:.3f}. Over {SAMPLES} samples the median is {usual[0]:.3f} from the fit with "
        f"guess and lapse, and {usual[1]:.3f} from the fit without. The first is nearer the truth in {nearer:.0%}, "
        f"the second in {further:.0%}."
    )
    return takeaway, {"truth": setting.sigma, "allowing": usual[0], "rigid": usual[1], "nearer": nearer}


LESSON = Lesson(
    "Where do two stimuli look the same?",
    (Control("vary", "The slider changes", tuple(SLIDERS), rewinds=True),),
    MATHEMATICS,
    build,
)
