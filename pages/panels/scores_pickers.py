"""The pickers of one score: the page's own, or the one that it is correlated with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import streamlit as st

from pages.widgets.page import Page
from pages.widgets.pickers import Field
from psycore.core.choices import Json
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.naming import ESTIMATES
from psycore.present.phrases import capital
from psycore.tables import columns

OF_THE_SCORE = ("against", "positive", "signal", "confidence", "trials", "curve", "estimate", "period")
FORMS = {"sigmoid": "Rising or falling", "bell": "Bell", "window": "Window"}
GUESS_RATES = {"lapse": "Which of two (PSE)", 0.5: "Choice of two", 1 / 3: "Choice of three", 0.25: "Choice of four"}


@dataclass(frozen=True)
class ScorePickers:
    page: Page
    values: Json  # as they are shown
    given: Json
    choose: Callable[..., None]  # as `Page.choose`
    second: bool = False

    @classmethod
    def of_the_page(cls, page: Page) -> "ScorePickers":
        return cls(page, _shown(page.advice.choices, page.given), page.given, page.choose)

    @classmethod
    def of_the_other(cls, page: Page) -> "ScorePickers":
        advised, given = _as_score(page.advice.choices.get("correlate")), _as_score(page.given.get("correlate"))

        def choose(forget: Iterable[str] = (), **choices: object) -> None:
            kept = {key: value for key, value in given.items() if key not in forget or key == "column"}
            page.choose(correlate=kept | choices)

        return cls(page, _shown(advised, given), given, choose, second=True)

    def columns(self, people: list[str | None]) -> None:
        """The kind of score, and what that kind reads."""
        roles, titles = self.page.roles, {name: measure.title for name, measure in MEASURES.items()}
        Field(self._key("score"), self.values.get("score"), self._choose_score).one(
            self._label("Score"), titles, "What is computed from each participant's trials in each condition."
        )
        if not (measure := MEASURES.get(self.values.get("score", ""))):
            return
        numbers = roles.numbers("outcome", people)
        if not self.second:
            answers = roles.responses(people) if measure.y != "rating" else roles.conditions(people)
            options = [*numbers, *answers] if measure.y == "number" else [*answers, *numbers]
            label = {"number": "Of", "yes": "Response", "rating": "Rating or response"}[measure.y]
            self._field("column", "outcome", "positive", "signal", "trials", "curve", "period").one(
                label, dict.fromkeys(options).keys(), "The column that is scored."
            )
        taken = [*people, self.values.get("column")]
        if measure.x:
            label = {"number": "Against", "correct": "Accuracy", "signal": "Stimulus"}[measure.x]
            options = roles.numbers("stimulus", taken) if measure.x == "number" else roles.responses(taken)
            resets = ["signal", "curve", *(["positive"] if measure.x == "correct" else [])]
            self._field("against", *resets).one(self._label(label), options, "The second column that the score reads.")
        self._details(taken)

    def difference(self, people: list[str | None]) -> None:
        now = self.values.get("difference") or {}

        def start(name: str | None) -> None:
            others = {} if self.second else {"by": [each for each in self.values.get("by", []) if each != name]}
            self.choose(difference=name and {"column": name}, **others)

        options = self.page.roles.conditions([*people, self.values.get("column"), self.values.get("against")])
        help = "Makes the score a difference between two conditions, such as a Stroop effect."
        field = Field(self._key("difference"), now.get("column"), start)
        if not (name := field.one(self._label("Difference between levels of"), options, help, none="No difference")):
            return

        def end(key: str, other: str) -> Field:
            def keep(new: str) -> None:
                swapped = {other: now.get(key)} if new == now.get(other) else {}
                self.choose(difference={**now, key: new, **swapped})

            return Field(self._key(key), now.get(key), keep)

        with st.container(horizontal=True):
            end("b", "a").one(self._label("Level"), self._levels(name), "The score is this level's, less the other's.")
            end("a", "b").one(self._label("Less level"), self._levels(name), "The level that is subtracted.")

    def _details(self, taken: list[str | None]) -> None:
        score, roles = self.values["score"], self.page.roles
        measure, column, against = MEASURES[score], self.values.get("column"), self.values.get("against")
        if score == "auc":
            help = "If the response is yes or no: the column that says how sure it was."
            self._field("confidence", "signal").one(self._label("Confidence"), roles.conditions(taken), help, "None")
        counted = score in ("proportion", "curve") and column in roles.numeric and roles.columns[column].distinct > 2
        if counted or self.values.get("trials"):
            help = "If the response holds counts: the column with the number of trials."
            self._field("trials", "positive").one(self._label("Out of"), roles.numbers("trials", taken), help, "None")
        if (measure.y == "yes" and not self.values.get("trials")) or self.values.get("confidence"):
            help = "The response that is counted: correct, yes, or “signal”."
            self._field("positive", "signal").one(self._label("Response that counts"), self._levels(column), help)
        if measure.x == "correct" and against:
            self._field("positive").one(self._label("Value for correct"), self._levels(against), "Of the accuracy.")
        if measure.x == "signal" and against:
            self._field("signal").one(self._label("Signal"), self._levels(against), "The others count as noise.")
        if score == "trimmed-mean":
            help = "The share of each cell's trials."
            self._field("trim").number(self._label("Trim at each end"), help, min_value=0.0, max_value=0.49, step=0.05)
        if score.startswith("circular"):
            help = "360 for directions and colours, 180 for orientations, 6.283 for radians."
            self._field("period").number(self._label("A whole turn"), help, min_value=0.001)
        if score == "curve":
            self._curve()

    def _curve(self) -> None:
        def entry(key: str) -> Field:
            def keep(new: object) -> None:
                own = {name: value for name, value in self.given.get("curve", {}).items() if name != key}
                self.choose(["estimate"] if key == "form" else [], curve=own if new is None else own | {key: new})

            return Field(self._key(f"curve.{key}"), self.values.get("curve", {}).get(key), keep)

        titles = {name: capital(title) for name, title in ESTIMATES.items()}
        self._field("estimate").one(self._label("Estimate"), titles, "As on the page of psychometric curves.")
        if entry("form").one(self._label("Form of the curve"), FORMS, "Bells and windows rise and fall.") == "sigmoid":
            help = "It sets the curve's lower end."
            entry("guess").one(self._label("Task"), GUESS_RATES | {0.0: "Yes or no, from 0", "free": "Free"}, help)
        if self.values.get("estimate") in ("weber", "shift"):
            entry("standard").number(self._label("Standard"), "The level that the stimulus is compared with.")

    def _choose_score(self, new: str) -> None:
        """The column stays, if the new score reads the same kind of column."""
        old = MEASURES.get(self.values.get("score", ""))
        if old and old.y == MEASURES[new].y and self.values.get("column"):
            self.choose(OF_THE_SCORE, score=new, column=self.values["column"])
        else:
            self.choose([*OF_THE_SCORE, "column", "outcome"], score=new)

    def _field(self, key: str, *resets: str) -> Field:
        return Field(
            self._key(key),
            self.values.get(key),
            lambda new: self.choose(resets, **{key: new}),
            clear=lambda: self.choose([key]),
        )

    def _levels(self, name: str | None) -> list[str]:
        known = name in self.page.data.columns
        return self.page.once(columns.level_labels, name, ())[:100] if known else []

    def _key(self, key: str) -> str:
        return self.page.key(f"correlate.{key}" if self.second else key)

    def _label(self, label: str) -> str:
        return f"{label} (second)" if self.second else label


def _as_score(correlate: object) -> Json:
    if isinstance(correlate, str):
        return {"column": correlate}
    return correlate if isinstance(correlate, dict) else {}


def _shown(advised: Json, given: Json) -> Json:
    """The user's choices over the advice; of a difference or a curve, entry by entry."""
    shown = {**advised, **given}
    for key in ("difference", "curve"):
        if given.get(key) and advised.get(key):
            shown[key] = advised[key] | given[key]
    return shown
