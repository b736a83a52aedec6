"""Participants' scores, and their tests."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from psycore.core.choices import Label, listed, validated
from psycore.core.results import Claim, Finding, Report
from psycore.core.values import computed_once
from psycore.models.common.claims import label_order
from psycore.models.scores import tables
from psycore.models.scores.effects import own_weights, trend_weights
from psycore.models.scores.findings import Teller
from psycore.models.scores.report import report
from psycore.models.scores.spec import Contrast
from psycore.models.scores.tested import TestedScores
from psycore.models.scores.trial_level import TrialLevel, compare_with_trials
from psycore.present import kinds, words
from psycore.tables import columns

EXACT, SAMPLED = 1e-6, 0.05  # tolerances in a certificate, as shares: of arithmetic, and of a curve's estimates
ROUNDING = 1e-12  # of the largest score, for scores that do not vary


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ScoresFit(TestedScores):
    """Wherever a method takes `bayes`, False leaves out the Bayes factors and the work that they cost."""

    model: ClassVar[str] = "scores"

    @computed_once
    def cells(self) -> pd.DataFrame:
        """A row a participant and condition: `score`, and `n` trials. Those left out of the tests are here too."""
        return tables.long_scores(self)

    def wide(self) -> pd.DataFrame:
        """The same with a row a participant, as JASP, jamovi and SPSS want it."""
        return tables.wide_scores(self)

    def descriptives(self, by: Sequence[str] | None = None, wide: bool = False) -> pd.DataFrame:
        """The mean with its within-participant interval, SD, SE and median, in each cell or by some factors."""
        if wide:
            return tables.wide_descriptives(self)
        return tables.descriptives(self, self.spec.by if by is None else listed(by))

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those of the report, without its Bayes factors and tables: the quick way to the tests."""
        return Teller(self, bayes=False).findings()

    def anova(self, bayes: bool = True) -> pd.DataFrame:
        """A row a term. `df1` and `df2` are uncorrected, and `p` has Greenhouse and Geisser's `epsilon`."""
        return tables.anova(self, bayes)

    def contrasts(self, factor: str, at: Sequence[str] = (), bayes: bool = True) -> pd.DataFrame:
        """b − a for each pair of levels, overall or `at` each level of other factors, with Holm's p."""
        return tables.pairs(self, factor, listed(at), bayes)

    def simple_effects(self, factor: str, at: Sequence[str], bayes: bool = True) -> pd.DataFrame:
        """The F test of `factor` at each level of other factors, with an error term of its own and Holm's p."""
        return tables.simple_effects(self, factor, listed(at), bayes)

    def trends(self, factor: str, bayes: bool = True) -> pd.DataFrame:
        """Linear, quadratic and cubic, over the numbers in the levels' names, or else over their declared order."""
        weights = trend_weights(self.layout, factor, ordered=factor in self.spec.levels)
        table = tables.t_table(self, map(self.layout.plain_contrast, weights.values()), bayes)
        table = table.drop(columns="p_equivalence", errors="ignore").set_axis(pd.Index(list(weights), name="trend"))
        return kinds.typed(table, kinds.LABEL.headed("Trend"), estimate=kinds.NUMBER.headed("Coefficient"))

    def contrast(self, weights: Mapping[str, Mapping[Label, float]], bayes: bool = True) -> pd.DataFrame:
        """With weights of one's own, such as {"load": {1: -2, 3: 1, 5: 1}}. Those of several factors are multiplied."""
        given = {factor: {words.label(level): w for level, w in each.items()} for factor, each in weights.items()}
        contrast = validated({"name": "given", "weights": given}, Contrast, "these weights")
        return tables.t_table(self, [self.layout.plain_contrast(own_weights(self.layout, contrast))], bayes)

    def bayes_sensitivity(self) -> pd.DataFrame:
        """BF₁₀ of each test, with the prior at 0.5, 1, 1.41 and 2 times its default width."""
        return tables.bayes_sensitivity(self)

    def reliability(self) -> pd.DataFrame:
        """Split-half, of each participant's score averaged over the cells, and of a second score."""
        index = pd.Index(["score", "other score"][: len(self.reliabilities)], name="of")
        share = kinds.SHARE.headed("Split-half reliability")
        table = pd.DataFrame(self.reliabilities, index)
        return kinds.typed(table, kinds.LABEL.headed("Of the"), estimate=share, splits=kinds.COUNT.headed("Splits"))

    def trial_level(self) -> TrialLevel:
        """The mixed model of the trials, term by term beside these tests, with a sentence on whether they agree."""
        return compare_with_trials(self)

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """The mean `score` of each row's cell; no value for a level that was not seen."""
        frame, levels = columns.select(data, self.spec.by), self.layout.levels
        means = self.descriptives()["mean"].to_numpy().reshape([len(each) for each in levels.values()])
        padded = np.pad(means, (0, 1), constant_values=np.nan) if levels else means
        found = padded[tuple(columns.positions(frame[name], each) for name, each in levels.items())]
        return pd.DataFrame({"score": np.broadcast_to(found, len(data))}, index=data.index)

    def report(self) -> Report:
        return report(self)

    @property
    def terms(self) -> dict[str, list[str]]:
        return {"terms": [effect.name for effect in self.effects]}

    def claims(self) -> dict[str, Claim]:
        share = SAMPLED if "curve" in (self.spec.score, self.other and self.other.score.score) else EXACT
        cells = self.cells
        scores = cells["score"].iloc[label_order(cells.iloc[:, :-2].itertuples(index=False, name=None))].to_numpy()
        claims = {"participants": Claim(len(self.layout.people), 0)}
        claims["scores"] = Claim(scores, share * np.nanstd(scores) + ROUNDING * np.nanmax(np.abs(scores)))
        found = {"ANOVA": self.anova(bayes=False)[["F", "df1", "df2", "epsilon", "p", "partial_eta2", "general_eta2"]]}
        for factor in self.spec.by:
            found[f"pairs of {factor}"] = self.contrasts(factor, bayes=False)[["statistic", "df", "p", "d"]]
        for name, table in found.items():
            if len(table):
                claims[name] = Claim(values := table.to_numpy(), share * (1 + np.nan_to_num(np.abs(values))))
        if self.spec.bayes and self.effects:
            log_bf = np.array([self.log_bf10(effect) for effect in self.effects])
            error = 0.01 * math.sqrt(len(log_bf)) * len(log_bf)  # of sampling, which grows with the number of terms
            claims["log Bayes factors"] = Claim(log_bf, error + share * np.nan_to_num(np.abs(log_bf)))
        return claims
