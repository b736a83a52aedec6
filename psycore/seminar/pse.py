"""From raw answers to proportions to a curve, and what each of its parameters does."""

from typing import Any

import numpy as np
import pandas as pd

from psycore.models.psychometric.fit import fit_psychometric
from psycore.models.psychometric.simulate import Observer
from psycore.present import theme
from psycore.seminar.lesson import Control, Lesson, Panel, Position, Scene, span

LEVELS = np.linspace(0.1, 0.9, 9)
USUAL = {"trials": 30, "mu": 0.5, "sigma": 0.09, "guess": 0.0, "lapse": 0.0, "slips": 0}
VARIED: dict[str, tuple[str, str, Any]] = {
    "Trials": ("trials", "Trials at each level", [1, 2, 3, 5, 8, 12, 20, 30, 45, 60]),
    "μ": ("mu", "True μ", np.linspace(0.3, 0.7, 9)),
    "σ": ("sigma", "True σ", np.linspace(0.06, 0.24, 10)),
    "Guess": ("guess", "True guess rate", np.linspace(0, 0.4, 9)),
    "Lapse": ("lapse", "True lapse rate", np.linspace(0, 0.2, 9)),
    "One slip": ("slips", "Slips of the finger at the highest level", [0, 1, 2, 3]),
}
MATHEMATICS = r"""
The chance of answering "test" at level $x$ is $\psi(x) = \gamma + (1 - \gamma - \lambda)\,\Phi((x - \mu)/\sigma)$.
$\mu$ moves the curve, $\sigma$ flattens it, the guess rate $\gamma$ lifts its floor, and the lapse rate $\lambda$
lowers its ceiling. The **point of subjective equality** is where $\psi = .5$, which is $\mu$ if $\gamma = \lambda$.
With $\lambda$ fixed at zero, one wrong answer at an easy level is almost impossible, so maximum likelihood flattens
the whole curve to make room for it.
"""


def build(seed: int, vary: str) -> Scene:
    (name, control, values), rng = VARIED[vary], np.random.default_rng(seed)
    luck = rng.random((len(LEVELS), 60))
    jitter = rng.uniform(-1, 1, (2, len(LEVELS), 60))
    x = np.linspace(0.05, 0.95, 90)
    settings = [USUAL | {name: value} for value in values]
    observers = [Observer(each["mu"], 0.67449 * each["sigma"], each["guess"], each["lapse"]) for each in settings]
    answers = [
        (luck < observer.proportion(LEVELS)[:, None])[:, : int(each["trials"])]
        for observer, each in zip(observers, settings, strict=True)
    ]
    for given, each in zip(answers, settings, strict=True):
        given[-1, : int(each["slips"])] = False
    counts = pd.concat(
        pd.DataFrame({"position": place, "x": LEVELS, "k": given.sum(axis=1), "n": given.shape[1]})
        for place, given in enumerate(answers)
    )
    choices = {"trials": "n", "by": ["position"], "method": "ml"}
    rigid = fit_psychometric(counts, "x", "k", guess=0, lapse=0, **choices)
    allowing = (
        fit_psychometric(counts, "x", "k", guess="free", max_lapse=0.3, **choices)
        if name in ("guess", "lapse", "slips")
        else None
    )
    positions = []
    for place, (value, observer, given) in enumerate(zip(values, observers, answers, strict=True)):
        plain, shown = rigid.members[place], jitter[:, :, : given.shape[1]]
        best = allowing.members[place] if allowing else plain
        pse, sigma = best.estimates["pse"], best.estimates["sigma"]
        traces = [
            theme.points(
                (LEVELS[:, None] + 0.025 * shown[0]).ravel(),
                (1.16 * given - 0.08 + 0.035 * shown[1]).ravel(),
                theme.GREY,
                "Answers",
                size=5,
                opacity=0.6,
            ),
            theme.line(x, observer.proportion(x), theme.GREEN, "Truth", dash="dash"),
            theme.points(LEVELS, given.mean(axis=1), theme.BLUE, "Proportions", size=11),
            theme.line(x, best.proportion(x), theme.BLUE, "Fit with guess and lapse" if allowing else "Fit"),
            theme.line([0, pse, pse], [0.5, 0.5, -0.15], theme.PINK, "PSE", dash="dot", width=2),
            *([theme.line(x, plain.proportion(x), theme.ORANGE, "Fit without them")] if allowing else []),
        ]
        true_pse = np.interp(0.5, observer.proportion(x), x)
        takeaway = (
            f"From {given.size} answers the curve crosses one half at {pse:.3f} (truth {true_pse:.3f}), "
            f"with σ = {sigma:.3f} (truth {settings[place]['sigma']:.3f})."
        )
        if not best.identified:
            takeaway = (
                f"These {given.size} answers fit a step as well as any curve, so they give no σ and no exact PSE."
            )
        if allowing and plain.identified:
            takeaway += f" A fit that allows no guesses or lapses gives σ = {plain.estimates['sigma']:.3f}."
        positions.append(
            Position(
                f"{value:g}", [traces], takeaway, {"pse": pse, "sigma": sigma, "rigid sigma": plain.estimates["sigma"]}
            )
        )
    panel = Panel(
        "Contrast of the test", 'Proportion "test is higher"', span(0.03, 0.97), span(-0.15, 1.15, tickvals=[0, 0.5, 1])
    )
    return Scene(control, [panel], positions, 1 if name == "slips" else len(values) // 2)


LESSON = Lesson(
    "Where do two stimuli look the same?",
    (Control("vary", "What the slider changes", tuple(VARIED)),),
    MATHEMATICS,
    build,
    seed=1,
)
