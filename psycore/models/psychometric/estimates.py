"""The numbers of fitted curves. Each observer's own curve is fitted when something first asks for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.core.values import computed_once
from psycore.models.common.fit import Fit
from psycore.models.common.people import person_labels
from psycore.models.psychometric import contrasts, goodness, quantities
from psycore.models.psychometric.counts import keyed
from psycore.models.psychometric.experiment import MOST_CONDITIONS, Experiment
from psycore.models.psychometric.group import two_stage
from psycore.models.psychometric.group.curve import GroupCurve
from psycore.models.psychometric.group.fitting import fit_one_curve
from psycore.models.psychometric.group.plain import PlainTest, plain_test
from psycore.models.psychometric.group.summary import ENDS, GroupResult
from psycore.models.psychometric.naming import CurveNames, level_kind, spelled
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.observers import fit_observers
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.importance import SHARES
from psycore.present import kinds, words
from psycore.tables import columns

TableRow = Mapping[str, object]
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CurveEstimates(Fit):
    model: ClassVar[str] = "psychometric"

    spec: CurveSpec
    experiment: Experiment
    group_curve: GroupCurve | None = None
    later: dict[str, Any] = field(default_factory=dict)  # work done on demand, which relabelled copies share

    @property
    def names(self) -> CurveNames:
        return CurveNames(self.spec, self.labels)

    @property
    def members(self) -> tuple[Curve, ...]:
        """Each observer's own curve in each condition."""
        experiment = self.experiment
        return self._once("members", lambda: fit_observers(experiment.tallies, self.spec, experiment.screening))

    @computed_once
    def curves(self) -> pd.DataFrame:
        """A row a curve: the `by` columns, its estimates and misfit, `identified`, and a `flag` if it is in doubt."""

        def row(curve: Curve) -> list[TableRow]:
            about = {"n_trials": int(curve.counts.n.sum()), "identified": curve.identified, "flag": curve.flag}
            return [curve.estimates | curve.misfit | about]

        return self._table(row)

    def intervals(self) -> pd.DataFrame:
        """A row a curve and parameter, with its 95% credible or bootstrap interval."""

        def rows(curve: Curve) -> list[TableRow]:
            return [{"parameter": name} | dict(zip(ENDS, curve.interval(name), strict=True)) for name in curve.centres]

        return self._table(rows, "Computing intervals")

    def threshold(self, proportion: float) -> pd.DataFrame:
        """The level at which each curve reaches `proportion`. An infinite end means that it may never do so."""
        quantities.require_reachable(self.spec, proportion)

        def row(curve: Curve) -> list[TableRow]:
            if not curve.estimated:
                return [dict.fromkeys(ENDS, np.nan)]
            draws = curve.draws()
            levels = draws.quantiles(curve.form.level(draws.values, proportion), SHARES)
            if self.spec.method != "bayes":
                levels[0] = curve.form.level(curve.central, proportion)
            ends = np.where(levels == np.inf, np.inf, curve.counts.axis.x(levels))
            return [dict(zip(ENDS, [ends[0] if np.isfinite(levels[0]) else np.nan, *ends[1:]], strict=True))]

        return self._table(row, "Computing intervals")

    def differences(self) -> pd.DataFrame:
        """Between each pair of conditions (within each participant): b − a in the headline estimate and the spread."""
        return contrasts.differences(self.members, self.spec)

    def test_conditions(self, shared: Sequence[str] = ("lapse",)) -> pd.DataFrame:
        """Likelihood-ratio tests that conditions differ, with any of "lapse", "guess" and "slope" common to them."""
        return contrasts.likelihood_ratios(self.members, self.spec, shared)

    @property
    def has_group(self) -> bool:
        return self.group_curve is not None or (self.experiment.has_group and self.spec.pooling != "none")

    def group(
        self,
        parameter: str | None = None,
        include_marked: bool = False,
        by: Sequence[str] | None = None,
        proportion: float | None = None,
    ) -> GroupResult:
        """The population's estimate in each condition, the differences between them, and the tests of the factors.

        by: some of the conditions, to average over the others. proportion: where a threshold is read.
        """
        parameter = self._known("threshold" if proportion else parameter or self.spec.headline)
        if self.group_curve and self.group_curve.serves(parameter):
            curve = self.group_curve
            if include_marked and not curve.used.all():
                curve = self._once("with marked", lambda: fit_one_curve(self.experiment, include_marked=True))
            return curve.result(parameter, by, proportion)
        self._require_group()
        if by is not None or proportion is not None:
            raise InputError('`by` and `proportion` need the group curve. Fit with pooling="curve".')
        everyone = include_marked or self.spec.include_marked
        return two_stage.analyse(self.experiment, self.members, parameter, everyone, self.names)

    def plain_test(self, parameter: str | None = None) -> PlainTest:
        """The t test or ANOVA of the observers' own estimates; of their logarithms, if the group's is geometric."""
        parameter = self._known(parameter or self.spec.headline)
        self._require_group()
        own = self.curves[parameter].to_numpy(float)
        doing = self.experiment.doing_the_task(self.spec.include_marked)
        return plain_test(self.experiment, np.where(doing, own, np.nan), parameter)

    def observers(self, group: GroupResult) -> pd.DataFrame:
        """A row a curve: its own estimate and interval, and the estimate as the group result has it (`shrunk`)."""
        experiment = self.experiment
        table = pd.DataFrame([curve.interval(group.parameter) for curve in self.members], columns=ENDS)
        table.insert(0, "condition", [spelled(experiment.conditions[place]) for place in experiment.condition])
        table.insert(0, "participant", experiment.participants)
        table = table.assign(shrunk=group.shrunk, flag=[curve.flag for curve in self.members], used=group.used)
        who = kinds.LEVEL.of(self.spec.participant or "")
        return kinds.typed(table, participant=who, condition=level_kind(self.spec.conditions))

    def goodness_of_fit(self) -> pd.DataFrame:
        """Deviance with its Monte Carlo p, Pearson dispersion, and the drift of residuals over trial order."""
        drift = iter(goodness.drift(self.members, self.experiment.trials))
        table = self._table(lambda curve: [goodness.deviance_test(curve) | next(drift)], "Simulating observers")
        return kinds.typed(table, **{"drift z": kinds.STATISTIC, "drift p": kinds.P})

    def residuals(self) -> pd.DataFrame:
        """A row a curve and level: k of n, the fitted proportion and the deviance residual."""
        return self._table(goodness.level_residuals)

    def compare_sigmoids(self) -> pd.DataFrame:
        """Each sigmoid's log-likelihood, AIC and cross-validated deviance, summed over the curves."""
        return goodness.compare_sigmoids(self.members, self.spec)

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """`proportion` at each row's stimulus, on that observer's own curve; none for a curve that was not fitted."""
        spec = self.spec
        frame = self._with_people(columns.select(data, [spec.stimulus, *spec.by, *spec.numbered_within]))
        codes, keys = columns.combinations(frame[list(spec.by)].astype(object).fillna(""))
        known = {tuple(map(words.label, curve.counts.key)): curve for curve in self.members}
        x = columns.numbers(frame[spec.stimulus])
        proportion = np.full(len(frame), np.nan)
        for code, rows in pd.Series(codes).groupby(codes).indices.items():
            if curve := known.get(tuple(map(words.label, keys[code]))):
                proportion[rows] = curve.proportion(x[rows])
        return pd.DataFrame({"proportion": proportion}, index=data.index)

    def _with_people(self, frame: pd.DataFrame) -> pd.DataFrame:
        who, within = self.spec.participant, self.spec.numbered_within
        if not (who and within):
            return frame
        return frame.assign(**{who: person_labels(frame[[*within, who]].astype(object).fillna(""), who, within)})

    def _known(self, parameter: str) -> str:
        if parameter not in (known := quantities.names(self.spec)):
            raise InputError(f"There is no parameter {parameter!r}. Choose from {words.listing(known, 20)}.")
        return parameter

    def _require_group(self) -> None:
        if not self.spec.participant:
            raise InputError("Group results need the participant column. Name it as `participant`.")
        if (count := len(self.experiment.conditions)) > MOST_CONDITIONS:
            raise InputError(f"Group results cover at most {MOST_CONDITIONS} conditions, but there are {count:,}.")

    def _once(self, name: str, work: Callable[[], T]) -> T:
        if name not in self.later:
            self.later[name] = work()
        return self.later[name]

    def _table(self, rows: Callable[[Curve], Iterable[TableRow]], doing: str = "") -> pd.DataFrame:
        found = []
        for done, curve in enumerate(self.members):
            if doing:
                progress.report(done / len(self.members), doing)
            found += [(curve.counts.key, row) for row in rows(curve)]
        return keyed([key for key, _ in found], self.spec.by, pd.DataFrame([row for _, row in found]))
