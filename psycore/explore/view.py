"""What to look at."""

from typing import Annotated, Literal

from msgspec import Meta

from psycore.core.choices import Choices

Order = Literal["name", "mean", "sd", "trials"]


class View(Choices, frozen=True, kw_only=True):
    """Each kind of view reads only some of these: `recipes.RECIPES` says which."""

    kind: str
    outcome: str
    participant: str | None = None
    numbered_within: tuple[str, ...] = ()
    colour: str | None = None
    panels: str | None = None

    condition: str | None = None  # a factor along the horizontal axis
    pair: tuple[str, ...] = ()  # two of its levels, to compare; by default the first two
    along: str | None = None  # a number along the horizontal axis
    across: str | None = None  # either, in each participant's own panel; None is the order of trials
    trial: str | None = None  # numbers the trials or blocks; None is the order of rows
    previous: str | None = None  # its value on the trial before
    accuracy: str | None = None
    against: str | None = None  # a second measure
    out_of: str | None = None  # the trials in each row, where the outcome is their count or proportion

    statistic: Literal["mean", "median"] = "mean"  # of each participant's trials
    log: bool = False  # of the horizontal axis
    identity: bool = False  # draw the line y = x
    window: Annotated[int, Meta(ge=1)] | None = None  # of a running mean; None is a tenth of the session
    order: Order = "name"
    page: Annotated[int, Meta(ge=0)] = 0
    follow: str | None = None  # a participant to mark

    @property
    def naming(self) -> tuple[str, ...]:
        """The columns that together name one person."""
        return (*self.numbered_within, self.participant) if self.participant else ()
