"""The choices behind scores and their tests."""

from typing import Annotated, Literal

from msgspec import Meta

from psycore.core.choices import Choices, Json, Label, Levels, Spec
from psycore.tables.columns import LARGEST, Finite

ScoreName = Literal[
    "mean", "median", "trimmed-mean", "sd", "cv", "proportion", "inverse-efficiency", "slope", "intercept",
    "d-prime", "criterion", "auc", "circular-mean", "circular-sd", "curve",
]  # fmt: skip
Positive = Annotated[float, Meta(gt=0, le=LARGEST)]


class Difference(Choices, frozen=True, kw_only=True):
    """The score at level `b` of a column, less that at level `a`. Of two levels, they are the first and the last."""

    column: str
    a: Label | None = None
    b: Label | None = None


class Contrast(Choices, frozen=True, kw_only=True):
    """Weights for the levels of one factor or of several, which are then multiplied. A level left out has 0."""

    name: str
    weights: dict[str, dict[str | int | float, Finite]]


class Score(Spec, frozen=True, kw_only=True):
    """How a set of trials becomes one number."""

    score: ScoreName = "mean"
    column: str
    against: str | None = None  # the stimulus or predictor; for inverse efficiency, the accuracy
    positive: Label | None = None  # the response that counts; for inverse efficiency, the value for "correct"
    signal: Label | None = None  # the level of `against` that is the signal
    confidence: str | None = None  # with it, an ROC's ratings are made from a yes or no and its confidence
    trials: str | None = None  # the number of trials, where `column` holds counts
    trim: Annotated[float, Meta(ge=0, lt=0.5)] = 0.2  # from each end
    period: Positive = 360
    estimate: str = "pse"  # of a curve
    curve: Json = {}  # noqa: RUF012 (further choices of fit_psychometric; msgspec copies an empty default)
    difference: Difference | None = None

    @property
    def difference_column(self) -> str | None:
        return self.difference.column if self.difference else None

    @property
    def scored_columns(self) -> tuple[str, ...]:
        names = [self.column, self.against, self.confidence, self.trials, self.difference_column]
        return tuple(dict.fromkeys(name for name in names if name is not None))


class ScoresSpec(Score, frozen=True, kw_only=True):
    participant: str | None = None  # None: each row is a person
    numbered_within: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    covariate: str | None = None
    correlate: str | Score | None = None  # a column stands for its mean
    items: tuple[str, ...] = ()  # which the tests ignore, and the mixed model beside them does not
    null: Finite | None = None  # what the overall mean is compared with
    variances: Literal["equal", "unequal"] = "equal"  # of the groups, in an ANOVA
    contrasts: tuple[Contrast, ...] = ()
    ranks: bool = False
    bounds: Positive | None = None  # of equivalence, in the score's units
    bayes: bool = False  # whether the report has Bayes factors
    prior_width: Annotated[float, Meta(ge=0.05, le=20)] = 1  # multiplies the default scale of their priors
    levels: Levels = {}  # noqa: RUF012 (msgspec copies an empty default)

    @property
    def person_columns(self) -> tuple[str, ...]:
        return (*self.numbered_within, self.participant) if self.participant else ()

    @property
    def other_score(self) -> Score | None:
        return Score(column=self.correlate) if isinstance(self.correlate, str) else self.correlate

    @property
    def columns(self) -> tuple[str, ...]:
        other = self.other_score.scored_columns if self.other_score else ()
        names = [*self.person_columns, *self.by, *self.scored_columns, self.covariate, *other, *self.items]
        return tuple(dict.fromkeys(name for name in names if name is not None))
