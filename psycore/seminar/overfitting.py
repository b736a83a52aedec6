"""Polynomials of rising degree against two sigmoids, on the fitted data and on held-out data."""

import numpy as np

from psycore.models.psychometric.counts import read_trials
from psycore.models.psychometric.shapes import fit_shapes, polynomial
from psycore.models.psychometric.simulate import Observer
from psycore.models.psychometric.spec import CurveSpec
from psycore.present import theme
from psycore.seminar.lesson import Control, Lesson, Panel, Position, Scene, span

DEGREES = np.arange(1, 8)
TRUTH = Observer(0.52, 0.11, 0.05, 0.02)
MATHEMATICS = r"""
The fitted error is $\sum (p_i - f(x_i))^2$ over the levels that $f$ was fitted to, and it can only fall as parameters
are added. For the held-out error, $f$ is fitted to every other level and scored on the rest, both ways round. The
Gaussian has two parameters. The Weibull has four, with its guess and lapse rates: left unbounded, these can chase
noise as a polynomial does, and a bound of .1 on the lapse rate can decide which shape wins.
"""


def build(seed: int, lapse: str) -> Scene:
    spec = CurveSpec(stimulus="level", response="k", trials="n")
    x = np.linspace(0.05, 0.8, 120)
    (counts,) = read_trials(TRUTH.counts(np.linspace(0.05, 0.8, 16), 15, np.random.default_rng(seed)), spec)[1]
    fitted = fit_shapes([counts], spec, 1, lapse == "Bounded").fitted
    sigmoids = {"Gaussian": fitted["gauss"][0], "Weibull": fitted["weibull"][0]}
    shapes = [polynomial(counts, int(degree)) for degree in DEGREES]
    y = counts.k / counts.n
    seen, held = np.array([[np.sum((shape.proportion(counts.x) - y) ** 2), shape.cv_sse] for shape in shapes]).T
    positions = []
    for index, shape in enumerate(shapes):
        left = [
            theme.line(x, TRUTH.proportion(x), theme.GREEN, "Truth", dash="dash"),
            theme.points(counts.x, y, theme.GREY, size=10),
            theme.line(x, shape.proportion(x), theme.ORANGE, "Polynomial"),
        ]
        right = [
            theme.line(DEGREES, seen, theme.GREY, "Fitted error", dash="dot", width=2),
            theme.line(DEGREES, held, theme.ORANGE),
            theme.points([DEGREES[index]] * 2, [seen[index], held[index]], theme.ORANGE, size=13),
        ]
        for (name, sigmoid), colour in zip(sigmoids.items(), (theme.BLUE, theme.PINK), strict=True):
            left.append(theme.line(x, sigmoid.proportion(x), colour, name, width=2))
            right.append(theme.line([0, 8], [sigmoid.cv_sse] * 2, colour, width=2))
        scores = {"polynomial": held[index]} | {name: sigmoid.cv_sse for name, sigmoid in sigmoids.items()}
        takeaway = (
            f"Degree {DEGREES[index]} misses its own data by {seen[index]:.3f} but held-out data by {held[index]:.3f}. "
            f"The Gaussian's held-out error is {scores['Gaussian']:.3f} and the Weibull's "
            f"{scores['Weibull']:.3f}: the {min(scores, key=scores.__getitem__)} wins."
        )
        positions.append(Position(str(DEGREES[index]), [left, right], takeaway, scores | {"fitted": seen[index]}))
    panels = [
        Panel("Contrast", "Proportion", span(0.02, 0.83), span(-0.15, 1.15)),
        Panel("Degree", "Held-out error", span(0.7, 7.3), span(-1.7, 1.7, type="log", dtick=1)),
    ]
    return Scene("Degree of the polynomial", panels, positions, len(DEGREES) - 1)


LESSON = Lesson(
    "Is the closest fit the best model?",
    (Control("lapse", "Weibull's guess and lapse", ("Bounded", "Unbounded")),),
    MATHEMATICS,
    build,
    seed=28,  # a sample in which the bound changes the winner; in most it does not
)
