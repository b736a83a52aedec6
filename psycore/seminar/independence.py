"""A thousand experiments with no effect on average, analysed three ways."""

import numpy as np
import pandas as pd

from psycore.mixed.problem import build_problem
from psycore.models.regression.power import p_values
from psycore.models.regression.spec import RegressionSpec
from psycore.present import theme
from psycore.seminar.lesson import Control, Lesson, Panel, Position, Scene, labelled_bars, span

EXPERIMENTS = 1000
PARTICIPANTS = 16
SPREADS = (0.1, 0.3, 0.5, 0.7, 1.0)
MODELS = {"Pooled OLS": "y ~ x", "Random intercepts": "y ~ x + (1 | id)", "Random slopes": "y ~ x + (x | id)"}
MATHEMATICS = r"""
Participant $j$ has the effect $b_j \sim N(0, \tau^2)$, so the population's effect is exactly zero. With $J$
participants, $n$ trials each and trial noise $\sigma$, the estimated effect has the variance
$\tau^2 / J + 4\sigma^2 / (nJ)$. Pooled OLS and random intercepts count only the second part, which more trials shrink
towards zero while the first stays. So they find more false effects the more trials there are. Random slopes estimate
both parts.
"""


def build(seed: int, trials: str) -> Scene:
    rng, each = np.random.default_rng(seed), int(trials)
    who = np.repeat(np.arange(PARTICIPANTS), each)
    x = np.tile([-0.5, 0.5], PARTICIPANTS * each // 2)
    level, effect = rng.standard_normal((2, PARTICIPANTS, EXPERIMENTS))[:, who]
    rest = 0.7 * level + rng.standard_normal(level.shape)
    design = pd.DataFrame({"id": who, "x": x, "y": rest[:, 0]})
    specs = [RegressionSpec(formula=formula) for formula in MODELS.values()]
    problems = [build_problem(design, spec, spec.distribution()) for spec in specs]
    positions = []
    for spread in SPREADS:
        y = rest + spread * effect * x[:, None]
        p = np.array([p_values(problem, y, "x") for problem in problems])
        rates = ((p < 0.05).sum(axis=1) / np.isfinite(p).sum(axis=1)).tolist()
        means = y[:, 0].reshape(PARTICIPANTS, -1, 2).mean(axis=1)
        left = [
            labelled_bars(rates, [theme.ORANGE, theme.AMBER, theme.BLUE], "{:.0%}"),
            theme.line([-0.6, 2.6], [0.05] * 2, theme.GREEN, "Truth: no effect, so 5% is right", dash="dash"),
        ]
        right = [theme.line([0, 1], means, theme.GREY, "Participants of one experiment", width=1.5)]
        takeaway = (
            f"In {EXPERIMENTS:,} experiments with no average effect, pooled OLS finds one in {rates[0]:.0%}, "
            f"random intercepts in {rates[1]:.0%}, and random slopes in {rates[2]:.0%}."
        )
        positions.append(Position(f"{spread:g}", [left, right], takeaway, dict(zip(MODELS, rates, strict=True))))
    panels = [
        Panel("Analysis", "False positives", theme.ticks(MODELS), span(0, 0.7, tickformat=".0%")),
        Panel("Condition", "Mean response", theme.ticks("AB"), span(-3, 3)),
    ]
    return Scene("How much participants' effects differ (SD)", panels, positions, 3)


LESSON = Lesson(
    "Why can't we treat every trial as independent?",
    (Control("trials", "Trials each", ("20", "40", "60")),),
    MATHEMATICS,
    build,
)
