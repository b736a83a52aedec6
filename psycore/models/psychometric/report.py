"""Psychometric curves in words and tables."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import combinations, islice

import pandas as pd

from psycore.core.results import ALPHA, Finding, Headline, Report
from psycore.core.values import own_copy
from psycore.models.psychometric.counts import keyed
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.findings import findings, reported, term
from psycore.models.psychometric.group.summary import ENDS, GroupResult
from psycore.models.psychometric.group.tables import parameter_tables
from psycore.models.psychometric.marks import marks
from psycore.models.psychometric.methods import method
from psycore.models.psychometric.naming import CurveNames
from psycore.models.psychometric.quantities import DEFINITIONS, IN_STIMULUS_UNITS, TITLES
from psycore.present import kinds, words
from psycore.present.phrases import capital

MOST_CARDS = 4
MOST_IN_A_SENTENCE = 8  # curves
MOST_COMPARED = 6  # conditions of one observer, whose differences are all listed
OWN_CURVES = "Each observer's own curve, with 95% intervals"
TablesOrMakers = dict[str, pd.DataFrame | Callable[[], pd.DataFrame]]


class OnDemand(Mapping[str, pd.DataFrame]):
    """Tables of which some are made only when they are read, so that the answer need not wait for them."""

    def __init__(self, tables: TablesOrMakers) -> None:
        self._tables = tables

    def __getitem__(self, caption: str) -> pd.DataFrame:
        if callable(table := self._tables[caption]):
            self._tables[caption] = table = table()
        return own_copy(table)

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)


def report(fit: CurveEstimates) -> Report:
    spec, found = fit.spec, findings(fit)
    sentences = [finding.sentence for finding in found]
    if not fit.has_group and len(fit.members) > 1:
        sentences.append(_each_curve(fit))
    usable = fit.converged or not fit.group_curve
    return Report(
        title=f"Psychometric curves of {fit.labels.column(spec.response)} against {fit.labels.column(spec.stimulus)}",
        findings=found,
        answer=_answer(fit, found),
        headlines=tuple(_cards(fit)) if usable else (),
        paragraph=" ".join([method(fit), *sentences]),
        tables=OnDemand({**main_tables(fit), **_of_observers(fit)}),
    )


def group_tables(group: GroupResult, names: CurveNames) -> dict[str, pd.DataFrame]:
    title = names.estimate(group.parameter)
    if group.ratios:
        means, pairs = f"Group {title} (geometric mean; SE of its log)", f"Group ratios of the {title} (b / a)"
    else:
        means, pairs = f"Group {title}", f"Group differences in the {title} (b − a)"
    if len(group.contrasts) > 1:
        pairs = f"{pairs[:-1]}; p, but not the interval, is Holm-adjusted)"
    tests = group.tests if len(group.contrasts) > 1 else group.tests.head(0)  # of two conditions, it is the t test
    named = [", ".join(map(names.labels.level, group.by, key)) for key in group.keys]
    tables = {
        means: keyed(group.keys, group.by, group.means.reset_index(drop=True)),
        f"Effects on the {title}": tests,
        pairs: group.contrasts.set_axis(pd.MultiIndex.from_tuples(combinations(named, 2), names=["a", "b"])),
    }
    return {caption: table for caption, table in tables.items() if len(table)}


def titled(table: pd.DataFrame) -> pd.DataFrame:
    """With its parameters' names as they are printed."""
    return kinds.typed(
        table.assign(parameter=table["parameter"].map(TITLES)), parameter=kinds.LABEL.headed("Parameter")
    )


def _answer(fit: CurveEstimates, found: tuple[Finding, ...]) -> str:
    """The main finding, with who it is about, and what qualifies it."""
    main, names = found[0], fit.names
    if main.obstacle or not fit.has_group:
        return main.sentence
    out = list(fit.spec.leave_out)
    if fit.group_curve and not fit.group_curve.used.all():
        out += [mark.who for mark in marks(fit.experiment)]
    people = len(set(fit.experiment.person[fit.group().used]))
    without = f" (without {names.listing(map(names.who, out), 3)})" if out else ""
    sentence = main.sentence.removesuffix(".")
    if people > 1:
        sentence = f"Across {people:,} observers{without}, {sentence[0].lower()}{sentence[1:]}"
    found_too = [effect.columns for effect in fit.group().effects[1:] if effect.p < ALPHA]
    if factors := [term(names, columns) for columns in found_too if len(columns) == 1]:
        depends = "also depends" if main.p < ALPHA else "does depend"
        sentence += f"; it {depends} on {words.listing(factors)}"
    if joint := [term(names, columns) for columns in found_too if len(columns) > 1]:
        sentence += f"; but see the {words.listing(joint)} interaction{'s' * (len(joint) > 1)}"
    return f"{sentence}."


def _cards(fit: CurveEstimates) -> list[Headline]:
    """An estimate comes for every condition or for none; of a group, then perhaps for all conditions together."""
    cards: list[Headline] = []
    curve, conditions = fit.group_curve, fit.spec.conditions
    for name in [*reported(fit), *(["lapse"] if len(fit.experiment.tallies) == 1 else [])]:
        averages = bool(curve and curve.crossed and curve.serves(name))
        # With several factors, the cards are the first one's means, of which the answer speaks.
        found = _cards_of(fit, name, conditions[:1] if averages else None)
        if cards and len(cards) + len(found) > MOST_CARDS:
            return cards + (_cards_of(fit, name, ()) if averages and len(cards) < MOST_CARDS else [])
        cards += found[:MOST_CARDS]
    return cards


def _cards_of(fit: CurveEstimates, name: str, by: tuple[str, ...] | None) -> list[Headline]:
    names = fit.names
    if fit.has_group:
        group, title = fit.group(name, by=by), names.mean(name)
        rows = list(zip((names.levels(group.by, key) for key in group.keys), group.means[ENDS].to_numpy(), strict=True))
    else:
        title = names.estimate(name)
        rows = [(names.levels(fit.spec.by, curve.counts.key), curve.interval(name)) for curve in fit.members]
    title = capital(title) + (f" ({names.unit(name)})" if names.unit(name) else "")
    return [
        Headline(f"{title}, {where}" if where else title, value, lower, upper, DEFINITIONS[name][1])
        for where, (value, lower, upper) in rows
    ]


def main_tables(fit: CurveEstimates) -> dict[str, pd.DataFrame]:
    """Those that bear out the answer."""
    if not fit.has_group:
        tables = {"Curves, with 95% intervals": own_curves(fit)}
        if 1 < len(fit.members) <= MOST_COMPARED and fit.experiment.person.max() == 0:
            tables["Differences between conditions (b − a)"] = titled(fit.differences())
        return tables
    if fit.group_curve and not fit.converged:
        return {}
    tables = {}
    one_standard = len({counts.standard for counts in fit.experiment.tallies}) == 1
    for name in reported(fit):
        found = group_tables(fit.group(name), fit.names)
        repeats = one_standard and name in ("shift", "weber")  # their differences are those of the PSE and the JND
        tables |= dict(islice(found.items(), 1 if repeats else None))
    if not (curve := fit.group_curve):
        return tables
    for name in curve.family.form.rates:
        read = {column for columns in curve.terms(name) for column in columns}
        means = group_tables(fit.group(name, by=[each for each in fit.spec.conditions if each in read]), fit.names)
        # A rate that was freed because it differed cannot then be tested.
        tables |= dict(islice(means.items(), None if name in fit.spec.parameters else 1))
    return tables | parameter_tables(curve, fit.labels)


def plain_caption(name: str, names: CurveNames) -> str:
    return f"Plain test of the observers' own {names.estimate(name)}"


def _of_observers(fit: CurveEstimates) -> TablesOrMakers:
    if not fit.has_group:
        return {}
    tested = reported(fit)[:2] if fit.experiment.has_group else []
    tables: TablesOrMakers = {plain_caption(name, fit.names): partial(_plain_table, fit, name) for name in tested}
    return tables | {OWN_CURVES: partial(own_curves, fit)}


def _plain_table(fit: CurveEstimates, name: str) -> pd.DataFrame:
    return fit.plain_test(name).table


def own_curves(fit: CurveEstimates) -> pd.DataFrame:
    shown, intervals = reported(fit), fit.intervals()
    table, known = pd.DataFrame({"flag": [curve.flag for curve in fit.members]}), {}
    for name in shown:
        ends = intervals.loc[intervals["parameter"] == name, ENDS].to_numpy()
        table[[name, f"{name}_lower", f"{name}_upper"]] = ends
        kind = kinds.NUMBER.headed(fit.names.heading(name))
        known[name] = kind.of(fit.spec.stimulus) if name in IN_STIMULUS_UNITS else kind
    table[["lapse", "n_trials"]] = fit.curves[["lapse", "n_trials"]]
    table = table if table["flag"].any() else table.drop(columns="flag")
    keys = [curve.counts.key for curve in fit.members]
    return keyed(keys, fit.spec.by, table, lapse=kinds.NUMBER.headed(TITLES["lapse"]), **known)


def _each_curve(fit: CurveEstimates) -> str:
    names, parts = fit.names, []
    for curve in fit.members[:MOST_IN_A_SENTENCE]:
        ends = {name: curve.interval(name) for name in reported(fit)}
        each = [
            f"{names.estimate(name)} {words.number(value, (upper - lower) / 4)} {words.interval(lower, upper)}"
            for name, (value, lower, upper) in ends.items()
            if pd.notna(value)
        ]
        parts.append(f"for {names.curve(curve.counts)}: {words.listing(each) or 'none'}")
    rest = " (the table has the rest)" if len(fit.members) > MOST_IN_A_SENTENCE else ""
    return f"Estimates with 95% intervals were, {'; '.join(parts)}{rest}."
