"""The default terms of a location–scale model: what goes into each equation, and who has their own slopes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from psycore.core.results import Caution
from psycore.formula.parser import Name
from psycore.formula.variables import Variables
from psycore.models.common.people import person_labels
from psycore.models.location_scale.clustered import affordable
from psycore.models.location_scale.layout import FEWEST_SLOPES, MOST_COLUMNS, design_of, spelled, varies_within
from psycore.models.location_scale.outcome import heaped
from psycore.models.location_scale.screening import Residuals, Sample, ScreenedTerms, misfits
from psycore.models.location_scale.spec import LocationScaleSpec, Product, crossed, products
from psycore.numerics.arrays import Index
from psycore.present import words
from psycore.tables import columns

MOST_CROSSED = 3  # predictors whose interactions are all modelled; more are crossed in pairs
MOST_DEGREE = 8
MOST_ITEM_EFFECTS = 4
ANY_SIGN = 1.0  # in SDs above normal data without the slope, which about one in six would pass
MOST_EFFECTS = 6  # of the participants in one equation. Twice this many make 78 variances and correlations
ROWS_AN_EFFECT, PEOPLE_AN_EFFECT = 8, 2  # with fewer for each scale effect, Laplace's method often has no optimum
SPARE_ROWS = 4  # that a participant needs beyond their own effects before these show a curve, or the tails


class Proposal:
    """Chooses one thing at a time, and keeps its reasons. `roles` names every column that the model reads."""

    def __init__(self, frame: pd.DataFrame, roles: LocationScaleSpec) -> None:
        self.frame = frame
        self.variables = Variables(frame, roles.levels)
        self.people = columns.factor(person_labels(frame, roles.group, roles.numbered_within)).codes
        self.items = {name: columns.factor(frame[name]).codes for name in roles.items}
        outcome = columns.numbers(frame[roles.outcome])
        self.sample = Sample(self.variables, outcome, self.people, list(self.items.values()))
        self.heaped = heaped(outcome, self.people)
        self.reasons: list[str] = []
        self.cautions: list[Caution] = []

    def with_interactions(self, names: Sequence[str]) -> list[Product]:
        """Those that the data can show: an empty cell leaves an interaction undetermined."""
        found: list[Product] = [(name,) for name in names]
        wanted = crossed([(name,) for name in sorted(names)], None if len(names) <= MOST_CROSSED else 2)
        for product in wanted[len(names) :]:
            if _has_margins(product, found) and self._fits([*found, product]):
                found.append(product)
            else:
                self.reasons.append(f"The interaction {spelled(product)} is left out: the data lack cells for it.")
        return found

    def slopes(self, predictors: Sequence[Product], most: float = MOST_EFFECTS) -> list[Product]:
        """All that vary within participants, with no test of whether they are needed, as far as the rows allow."""
        wanted = sorted(self.straight_within(predictors, self.people), key=lambda each: (len(each), sorted(each)))
        return self._affordable(wanted, self.people, most)

    def scale_slopes(self, predictors: Sequence[Product], errors: str) -> list[Product]:
        """Clustered errors hold without them, so there are several only where the data can carry them."""
        rows = np.bincount(self.people)
        carried = np.clip(min(np.median(rows) / ROWS_AN_EFFECT, len(rows) / PEOPLE_AN_EFFECT), 2, MOST_EFFECTS)
        return self.slopes(predictors, carried if errors == "clustered" else MOST_EFFECTS)

    def item_slopes(self, item: str, predictors: Sequence[Product], residuals: Residuals) -> list[Product]:
        """Those of which the residuals show any sign, the clearest first. Crossed slopes are slow to fit."""
        codes, place = self.items[item], list(self.items).index(item)
        signs = {each: residuals.item_slopes(place, each) for each in self.straight_within(predictors, codes)}
        shown = sorted((each for each in signs if signs[each] > ANY_SIGN), key=signs.__getitem__, reverse=True)
        wanted = products(
            part for each in shown for part in crossed([(name,) for name in each]) if set(part) in map(set, signs)
        )
        return self._affordable(wanted, codes, MOST_ITEM_EFFECTS)

    def straight_within(self, predictors: Sequence[Product], codes: Index) -> list[Product]:
        """The terms that are no curves, and whose columns all vary within these groups."""
        names = {name for product in predictors for name in product}
        varying = {name for name in names if varies_within(self.frame[name], codes).sum() >= FEWEST_SLOPES}
        return [product for product in predictors if len(set(product)) == len(product) and varying >= set(product)]

    def curved_mean(self, mean: ScreenedTerms) -> list[Product]:
        """Each number gets the lowest degree beyond which the mean shows no misfit."""
        found = list(mean.fixed)
        for name in self.curvable(found):
            left = self._powers(name, found)
            while left and misfits(self.sample, found, mean.own, left):
                lowest = left[0].count(name)
                found += [product for product in left if product.count(name) == lowest]
                left = [product for product in left if product.count(name) > lowest]
                self.reasons.append(f"The mean bends along {name}, so it gets a curve: a misfit would pass for spread.")
        return found

    def own_curves(self, mean: ScreenedTerms, residuals: Residuals) -> list[Product]:
        """The squares of the numbers along which participants' means bend differently."""
        room = min(MOST_EFFECTS - self._width(mean.own), self._spare_rows(mean.own) - SPARE_ROWS)
        bent = [
            name
            for name in self.curvable(mean.own)
            if self._fits([*mean.fixed, (name, name)]) and residuals.own_curves(name)
        ]
        bent = bent[: max(int(room), 0)]
        self.reasons += [f"Participants' means bend differently along {name}, so each has a curve." for name in bent]
        return [(name, name) for name in bent]

    def curved_spread(self, scale: Sequence[Product], residuals: Residuals) -> list[Product]:
        bent = [
            name
            for name in self.curvable(scale)
            if self._fits([*scale, (name, name)]) and residuals.curved_spread(name)
        ]
        self.reasons += [f"The spread does not change at one rate along {name}, so it gets a curve." for name in bent]
        return [*scale, *((name, name) for name in bent)]

    def family(self, location: Sequence[Product], residuals: Residuals) -> str:
        if self.heaped or self._spare_rows(location) <= SPARE_ROWS or not residuals.heavy_tailed():
            return "gaussian"
        self.reasons.append(
            "The residuals are skewed or have more extreme values than a normal distribution, so they get heavy tails "
            "(Student's t). Otherwise a few trials would pass for differences in spread."
        )
        return "student"

    def errors(self, mean: Sequence[Product], scale: Sequence[Product]) -> str:
        possible = not self.items and affordable(self.people.max() + 1, self._width(mean) + self._width(scale))
        return "clustered" if possible else "model"

    def curvable(self, predictors: Sequence[Product]) -> list[str]:
        """The numbers that vary within participants."""
        straight = self.straight_within(predictors, self.people)
        return sorted(each[0] for each in straight if len(each) == 1 and not self.variables[Name(each[0])].levels)

    def without_slopes(self, fixed: Sequence[Product], own: Sequence[Product]) -> list[Product]:
        have = [sorted(product) for product in own]
        return [each for each in self.straight_within(fixed, self.people) if sorted(each) not in have]

    def note_missing_slopes(self, missing: Sequence[Product], errors: str) -> None:
        if missing:
            harm = "their p values are too small" if errors == "model" else "that counts as spread"
            text = (
                f"Participants have no slopes of their own for {words.listing(map(spelled, missing))}: there are too "
                f"many effects for their trials. If participants do differ in these, {harm}. "
                "Use fewer predictors or levels."
            )
            self.cautions.append(Caution("missing_slopes", text))

    def _affordable(self, slopes: Sequence[Product], codes: Index, most: float) -> list[Product]:
        room = min(most, np.median(np.bincount(codes)) - 1)
        found: list[Product] = []
        for product in slopes:
            if _has_margins(product, found) and self._width([*found, product]) <= room:
                found.append(product)
        return found

    def _powers(self, name: str, predictors: Sequence[Product]) -> list[Product]:
        """For each further degree that the data determine: the power, and its products with the number's factors."""
        partners = [tuple(other for other in product if other != name) for product in predictors if name in product]
        partners = [each for each in dict.fromkeys(partners) if all(self.variables[Name(n)].levels for n in each)]
        found: list[Product] = []
        for degree in range(2, MOST_DEGREE + 1):
            power = (name,) * degree
            if not self._fits([*predictors, *found, power]):
                break
            if len(partners) > 1 and not self._fits([*predictors, *found, *(power + each for each in partners)]):
                partners = [()]
            found += [power + each for each in partners]
        return found

    def _spare_rows(self, own: Sequence[Product]) -> float:
        return float(np.bincount(self.people).mean()) - self._width(own)

    def _width(self, predictors: Sequence[Product]) -> int:
        return len(design_of(list(predictors), self.variables).names)

    def _fits(self, predictors: Sequence[Product]) -> bool:
        sizes = [[len(self.variables[Name(name)].levels or "1") for name in set(each)] for each in predictors]
        return sum(map(np.prod, sizes)) <= MOST_COLUMNS and self.sample.estimable(predictors)


def _has_margins(product: Product, known: Sequence[Product]) -> bool:
    """Whether all that the interaction is made of is known."""
    return len(product) == 1 or all(set(product) - {name} in map(set, known) for name in product)
