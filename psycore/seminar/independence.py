"""Many experiments with no effect on average, analysed three ways."""

import numpy as np
import pandas as pd

from psycore.core.results import ALPHA
from psycore.present import theme
from psycore.seminar import marks
from psycore.seminar.batch import fit_samples
from psycore.seminar.lesson import Control, Lesson, Plot, Position, Scene, span

SAMPLES = 500
PARTICIPANTS = 16
SPREADS = (0.1, 0.3, 0.5, 0.7, 1.0)
MODELS = {"Pooled OLS": "y ~ x", "Random intercepts": "y ~ x + (1 | id)", "Random slopes": "y ~ x + (x | id)"}
MATHEMATICS = r"""
Participant $j$ has the effect $b_j \sim N(0, \tau^2)$, so the population's effect is exactly zero. With $J$
participants, $n$ trials each and trial noise $\sigma$, the estimated effect has the variance
$\tau^2 / J + 4\sigma^2 / (nJ)$. Pooled OLS and random intercepts give standard errors that shrink towards zero with
more trials, as the second part does, while the first part stays. So they find more false effects the more trials there
are. Random slopes estimate both parts.
"""


def build(rng: np.random.Generator, trials: str) -> Scene:
    who = np.repeat(np.arange(PARTICIPANTS), int(trials))
    x = np.tile([-0.5, 0.5], len(who) // 2)
    level, effect = rng.standard_normal((2, PARTICIPANTS, SAMPLES))[:, who]
    rest = 0.7 * level + rng.standard_normal(level.shape)
    y = np.hstack([rest + spread * effect * x[:, None] for spread in SPREADS])
    design = pd.DataFrame({"id": who, "x": x})
    p = np.array([fit_samples(design, formula, y).p("x") for formula in MODELS.values()])
    rates = (p < ALPHA).reshape(len(MODELS), len(SPREADS), SAMPLES).mean(axis=2)
    means = y[:, ::SAMPLES].T.reshape(len(SPREADS), PARTICIPANTS, -1, 2).mean(axis=2)
    positions = []
    for spread, rate, own in zip(SPREADS, rates.T, means, strict=True):
        left = [theme.line([0, 1], own, theme.GREY, "Participants", width=1.5)]
        right = [marks.labelled_bars(rate, [theme.ORANGE, theme.AMBER, theme.BLUE]), marks.nominal(len(MODELS))]
        takeaway = (
            f"In {SAMPLES} experiments with no average effect, pooled OLS finds one in {rate[0]:.0%}, "
            f"random intercepts in {rate[1]:.0%}, and random slopes in {rate[2]:.0%}."
        )
        positions.append(Position(f"{spread:g}", [left, right], takeaway, dict(zip(MODELS, rate, strict=True))))
    reach = np.ceil(np.abs(means).max())
    analyses = theme.ticks(MODELS) | {"ticktext": [name.replace(" ", "<br>") for name in MODELS]}
    panels = [
        Plot("One experiment", "Condition", "Mean response", theme.ticks("AB") | span(-0.2, 1.2), span(-reach, reach)),
        Plot(f"{SAMPLES} experiments", "", "False positives", analyses, marks.share_axis(rates)),
    ]
    return Scene("How much participants' effects differ (SD)", panels, positions, 3)


LESSON = Lesson(
    "Why can't we treat every trial as independent?",
    (Control("trials", "Trials each", ("20", "40", "60")),),
    MATHEMATICS,
    build,
)
