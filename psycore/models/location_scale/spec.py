"""The choices behind a location–scale model."""

from typing import Annotated

from msgspec import Meta

from psycore.core.choices import Levels, Spec


class LocationScaleSpec(Spec, frozen=True, kw_only=True):
    outcome: str
    group: str
    mean: tuple[str, ...] = ()
    scale: tuple[str, ...] = ()
    scale_slope: str | None = None
    location_slope: str | None = None
    scale_intercept: bool = True  # whether groups differ in their spread at all
    quadrature_points: Annotated[int, Meta(ge=3, le=61)] | None = None
    levels: Levels = {}  # noqa: RUF012 (msgspec copies an empty default)

    @property
    def columns(self) -> tuple[str, ...]:
        slopes = [name for name in (self.scale_slope, self.location_slope) if name is not None]
        return tuple(dict.fromkeys([self.outcome, self.group, *self.mean, *self.scale, *slopes]))

    @property
    def effects(self) -> list[str]:
        """The random effects, in the order in which they are reported."""
        location = ["location intercept", *(["location slope"] if self.location_slope is not None else [])]
        return (
            location
            + ["log-scale intercept"] * self.scale_intercept
            + (["log-scale slope"] if self.scale_slope is not None else [])
        )
