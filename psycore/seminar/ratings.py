"""Two groups with the same mean opinion, whose mean ratings differ."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from psycore.core.results import ALPHA
from psycore.numerics.arrays import Array, Index
from psycore.present import theme
from psycore.seminar import marks
from psycore.seminar.batch import fit_samples
from psycore.seminar.lesson import Control, Lesson, Plot, Position, Scene, span

SAMPLES = 400
PEOPLE = 150  # in each group
RATINGS = np.arange(1, 6)
# Where one rating gives way to the next, on an opinion whose mean is 0 and whose SD in group A is 1.
CUTPOINTS = {
    "High": np.array([-2.0, -1.4, -0.8, 0.0]),
    "In the middle": np.array([-1.2, -0.4, 0.4, 1.2]),
    "Low": np.array([0.0, 0.8, 1.4, 2.0]),
}
SPREADS = (1, 1.25, 1.5, 1.75, 2, 2.5)  # group B's SD
GROUPS = {"Group A": theme.SKY, "Group B": theme.PINK}
REACH = 5  # of the opinion's axis
MATHEMATICS = r"""
An opinion $z \sim N(\mu_g, \sigma_g^2)$ becomes the rating $j$ if it falls between two cutpoints, so
$P(y \le j) = \Phi((c_j - \mu_g)/\sigma_g)$. The numbers 1 to 5 only name these stretches, which need not be equally
long, and the two at the ends are endless. Here $\mu_A = \mu_B$. When most answers are near the top, the more varied
group's high opinions all count as 5 while its low ones pull the mean rating down. The $t$ test is right that the mean
*ratings* differ, and it misleads when that is read as a difference in mean *opinion*. The ordinal probit model
estimates the cutpoints and each group's $\sigma$, and tests $\mu_B - \mu_A$. It rests on an assumption of its own,
that opinions are normal. On the Regression page it is the ordinal family, with the group as a predictor of sigma.
"""


def build(rng: np.random.Generator, answers: str) -> Scene:
    cutpoints = CUTPOINTS[answers]
    luck, jitter = rng.standard_normal((2, PEOPLE, SAMPLES)), rng.uniform(0, 1, (2, PEOPLE))
    opinions = np.array([luck * [[[1]], [[spread]]] for spread in SPREADS])  # (positions, groups, people, samples)
    ratings = 1 + np.searchsorted(cutpoints, opinions)
    ordinal = ordinal_p(ratings)
    rates = (np.array([welch_p(ratings), ordinal]) < ALPHA).mean(axis=2)
    positions = []
    for place, spread in enumerate(SPREADS):
        right = [
            marks.nominal(len(SPREADS)),
            *marks.course(rates[0], place, theme.ORANGE, "t test"),
            *marks.course(rates[1], place, theme.BLUE, "Ordinal model"),
        ]
        means, failed = ratings[place, :, :, 0].mean(axis=1), np.isnan(ordinal[place]).sum()
        takeaway = (
            f"Both groups have the same mean opinion; this sample's mean ratings are {means[0]:.2f} and "
            f"{means[1]:.2f}. Of {SAMPLES} samples, a t test of the ratings finds a difference in "
            f"{rates[0, place]:.0%}, and an ordinal model in {rates[1, place]:.0%}"
        ) + (f" ({failed} could not be fitted)." if failed else ".")
        left = _one_sample(cutpoints, spread, opinions[place, :, :, 0], jitter)
        facts = {"t": rates[0, place], "ordinal": rates[1, place], "difference": means[1] - means[0]}
        positions.append(Position(f"{spread:g}", [left, right], takeaway, facts))
    middles = np.convolve([cutpoints[0] - 1.5, *cutpoints, cutpoints[-1] + 1.5], [0.5, 0.5], "valid")
    scale = theme.ticks(RATINGS) | span(-REACH, REACH, tickvals=middles.tolist())
    hidden = span(-0.5, 1.05, showticklabels=False, showgrid=False)
    shares = span(0, 1.03, tickformat=".0%")
    panels = [
        Plot("One sample", "Opinion, and the rating that it becomes", "People", scale, hidden),
        Plot(f"{SAMPLES} samples", "SD of group B", "Finds a difference", theme.ticks(SPREADS), shares),
    ]
    return Scene("SD of group B's opinions (A's is 1)", panels, positions, 4)


def welch_p(ratings: Index) -> Array:
    """(positions, samples). Welch's test allows for unequal variances, so those are not what misleads it."""
    mean, variance = ratings.mean(axis=2), ratings.var(axis=2, ddof=1) / PEOPLE
    df = (PEOPLE - 1) * variance.sum(axis=1) ** 2 / (variance**2).sum(axis=1)
    return 2 * stdtr(df, -np.abs(mean[:, 1] - mean[:, 0]) / np.sqrt(variance.sum(axis=1)))


def ordinal_p(ratings: Index) -> Array:
    """(positions, samples). A sample is ten counts: of each rating in each group."""
    cells = pd.DataFrame({"b": np.repeat([0, 1], len(RATINGS)), "y": np.tile(RATINGS, 2)})
    counts = np.array([(ratings[:, group] == rating).sum(axis=1).ravel() for group, rating in cells.to_numpy()], float)
    fits = fit_samples(cells, "y ~ b", counts=counts, family="ordinal", link="probit", parameters={"sigma": "b"})
    return fits.p("b").reshape(len(ratings), -1)


def _one_sample(cutpoints: Array, spread: float, opinions: Array, jitter: Array) -> list[theme.Trace]:
    z = np.linspace(-REACH, REACH, 101)
    traces = [theme.line(cutpoints[:, None], [[-1, 2]], theme.GREY, "Cutpoints", width=1.5, dash="dot")]
    for group, ((name, colour), sd) in enumerate(zip(GROUPS.items(), (1, spread), strict=True)):
        traces.append(theme.line(z, np.exp(-((z / sd) ** 2) / 2) / sd, colour, name))
        traces.append(theme.points(opinions[group], -0.06 - 0.22 * group - 0.17 * jitter[group], colour, size=5))
    return traces


LESSON = Lesson(
    "Do different mean ratings show different opinions?",
    (Control("answers", "Most answers are", tuple(CUTPOINTS)),),
    MATHEMATICS,
    build,
)
