"""The tabs of the regression page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from pages.widgets import display
from pages.widgets.page import Page, Result
from pages.widgets.pins import pinned
from psycore.mixed.compare import compare_models
from psycore.mixed.inference.means import ADJUSTMENTS
from psycore.mixed.shrinkage import shrinkage
from psycore.models.regression import figures, pooling
from psycore.models.regression.power import simulate_power
from psycore.models.regression.result import RegressionFit
from psycore.present import charts, words


def tabs(fit: RegressionFit) -> dict[str, Callable[[Page, Result[RegressionFit]], None]]:
    def filled(name: str, page: Page, result: Result[RegressionFit]) -> None:
        getattr(Tabs(page, result), name.lower())()

    names = ("Tables", "Effects", "Shrinkage", "Diagnostics", "Compare", "Power")
    return {name: partial(filled, name) for name in names}


@dataclass
class Tabs:
    page: Page
    result: Result[RegressionFit]

    def tables(self) -> None:
        result = self.result
        result.show_tables()
        kinds = {"profile": "Profile likelihood", "bootstrap": "Parametric bootstrap"}
        kind = self.page.view.given(result.fit.spec).one(
            "Intervals for every parameter", kinds, None, "These refit the model many times.", none="Not now"
        )
        if kind == "profile":
            result.table("Profile intervals (maximum likelihood)", result.get(RegressionFit.profile_intervals))
        elif kind:
            found = result.get(RegressionFit.bootstrap, 1000)
            result.table(
                f"Bootstrap intervals ({len(found.draws):,} refits; {found.n_failed} more did not converge)",
                found.intervals,
            )

    def effects(self) -> None:
        result, fit = self.result, self.result.fit
        if names := figures.predictors(fit):
            form = self.page.view.given(names, fit.spec.levels)
            with st.container(horizontal=True):
                name = form.one(
                    "Effect of",
                    names,
                    next(iter(fit.grid.factors), None),
                    "Means for a factor, and slopes for a number.",
                )
                by = form.given(name).one(
                    "At each level of",
                    [other for other in names if other != name],
                    None,
                    "To look into an interaction.",
                    none="Nothing",
                )
                adjust = form.one(
                    "Adjust for multiple tests",
                    {each: each.capitalize() for each in ADJUSTMENTS},
                    None,
                    "Within each family of contrasts.",
                )
                scale = (
                    "link"
                    if fit.spec.exact or name not in fit.grid.factors
                    else form.one(
                        "Scale",
                        {"response": "Proportions or counts", "link": "Link scale"},
                        None,
                        "For a typical group, not the average over groups.",
                    )
                )
            where, within = (f" by {by}" if by else ""), ([by] if by else [])
            result.chart(f"Effect of {name}{where}", result.get(figures.effects, name, by))
            if name in fit.grid.factors:
                found = result.get(RegressionFit.marginal_means, name, within, adjust=adjust, scale=scale)
                title = f"means of {name}{where}"
                means = found.means.drop(columns=["statistic", "p"])
            else:
                found = result.get(RegressionFit.simple_slopes, name, within, adjust=adjust)
                title = f"slopes of {name}{where}"
                means = found.means
            on = " (link scale)" if scale == "link" and not fit.spec.exact else ""
            result.table(f"Marginal {title}{on}", means)
            if len(found.contrasts):
                result.table(f"Contrasts of {title}{on} (a − b, adjustment: {adjust.capitalize()})", found.contrasts)
        result.chart("Coefficients", result.get(figures.coefficients))

    def shrinkage(self) -> None:
        result, fit = self.result, self.result.fit
        group = self._group()
        grouping = fit.grouping(group)
        form = self.page.view.given(fit.spec.formula, group, fit.n_obs)
        options = pooling.trial_steps(fit, group)
        trials = (
            st.select_slider(
                "Trials per participant",
                options,
                options[-1],
                key=form.key("trials"),
                help="Keep only this many at random, and refit.",
            )
            if len(options) > 1
            else options[0]
        )
        fewer = fit if trials == options[-1] else result.get(pooling.with_fewer_trials, trials, group)
        display.cautions(caution for caution in fewer.cautions if caution not in fit.cautions)
        found = result.memo.get(("shrinkage", group, trials), lambda: shrinkage(fewer, group))
        suffix = f" with {trials} trials each" if fewer is not fit else ""
        display.note(
            "A group's own estimate is noisy, so the model draws it towards the average: the more, "
            "the fewer its trials."
        )
        term = form.one(
            "Random term",
            found.model.columns,
            found.model.columns[min(1, len(found.model.columns) - 1)],
            "The effect whose shrinkage is drawn.",
        )
        left, right = st.columns([2, 3])
        with left:
            result.chart(
                f"Shrinkage of {term}{suffix}",
                charts.shrinkage(found.separate[term], found.model[term], found.expected[term].mean(), term),
            )
        if len(found.model.columns) > 1:
            with right:
                first, second = found.model.columns[:2]
                result.chart(
                    f"Shrinkage in the plane{suffix}",
                    figures.shrinkage_plane(found, first, second if term == first else term),
                )
        if x := next((name for name in grouping.terms if name in fit.grid.numbers), None):
            result.chart(
                f"No, complete and partial pooling{suffix}",
                result.memo.get(("pooling", group, trials), lambda: figures.pooling_panels(fewer, x, group)),
            )
        result.chart(f"Effects of {group}", result.get(figures.caterpillar, group))

    def diagnostics(self) -> None:
        result = self.result
        for column, title, draw in zip(
            st.columns(2), ("Residuals", "Normal Q–Q plot"), (figures.residuals, figures.normal_quantiles), strict=True
        ):
            with column:
                result.chart(title, result.get(draw))
        if result.fit.problem.groupings and self.page.view.given(result.fit.spec).switch(
            "Leave out each participant", False, "Refits without each in turn, to show who moves the result."
        ):
            group = self._group()
            result.chart(f"Influence of each {group}", figures.influence(result.get(RegressionFit.influence, group)))

    def compare(self) -> None:
        result, fit = self.result, self.result.fit
        others = list(pinned(self.page, result).values())
        with display.explained():
            if others:
                key = "compare", [other.spec for other in others]
                result.table("Model comparison", result.memo.get(key, lambda: compare_models(fit, *others)))
        if fit.problem.groupings:
            table, why = result.get(pooling.against_pooled)
            result.table("Pooled regression beside the mixed model", table)
            display.sentence(why)

    def power(self) -> None:
        result, fit, form = self.result, self.result.fit, self.page.view
        fit.grouping()
        display.note(
            "Simulates new experiments with this fit's variances. "
            "Enter the smallest effect that would matter to you: an observed one is usually too large."
        )
        names = fit.coefficients.dropna(subset="estimate").index
        with st.container(horizontal=True):
            term = form.one("Coefficient", names, names[min(1, len(names) - 1)], "The effect to detect.")
            effect = form.given(term).number(
                "Smallest effect of interest",
                None,
                f"In the coefficient's units. Observed: {words.number(fit.coefficients['estimate'][term])}.",
                step=0.01,
            )
        with st.container(horizontal=True):
            participants = form.several(
                "Participants",
                (6, 10, 15, 20, 30, 40, 60, 80, 120, 200),
                (10, 20, 30, 40, 60),
                "The sample sizes to try.",
            )
            trials = form.several(
                "Trials each", (10, 20, 30, 60, 100, 120, 200, 400), (30, 60, 120), "Over all conditions."
            )
        if effect is not None:
            found = result.get(simulate_power, term, effect, participants, trials)
            display.answer(found.sentence())
            result.chart(f"Power for {term} = {effect:g}", figures.power_curves(found))
            result.table(f"Power for {term} = {effect:g}, from 1,000 simulations each", found.table)

    def _group(self) -> str:
        fit = self.result.fit
        names = list(dict.fromkeys([fit.grouping().name, *fit.random_covariance]))
        return (
            names[0]
            if len(names) == 1
            else self.page.view.given(names).one("Groups", names, None, "Which grouping factor to show.")
        )
