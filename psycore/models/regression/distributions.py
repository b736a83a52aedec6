"""Which distribution fits? Each candidate is fitted to the same rows, and data are simulated from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.formula.parser import Name
from psycore.mixed.families import FAMILIES
from psycore.mixed.fit import fit_mixed
from psycore.mixed.result import MixedFit
from psycore.models.common.outcomes import OutcomeKind, guess_kind
from psycore.models.regression.suggest.outcome import KINDS, kind_of
from psycore.numerics.arrays import Array
from psycore.numerics.criteria import model_table
from psycore.present import kinds, printed, words
from psycore.present.phrases import capital

OWN = "your model"  # its name, where it has more to it than its family
BINS = 45
FAR_OUT = 0.002  # the share of the data at each end that the histogram may leave out
SIMULATED = 200_000  # values from each candidate, which leave no visible noise in its histogram
CLOSE = 2  # a smaller difference in AIC tells no model from another


@dataclass(frozen=True)
class Distributions:
    table: pd.DataFrame  # by family, the lowest AIC first: n_parameters, log_likelihood, AIC, delta_AIC
    shares: pd.DataFrame  # of the values in each bin, by its middle: "observed", and a column for each candidate
    remarks: dict[str, str]  # such as why a family has no AIC

    def sentence(self) -> str:
        behind = self.table["delta_AIC"].dropna()
        if len(behind) < 2:
            return "Fewer than two distributions have an AIC here, so judge them by the chart."
        best, second = (title_of(name) for name in behind.index[:2])
        if behind.iloc[1] < CLOSE:
            return f"{best} and {second} fit about equally well: their AICs differ by {behind.iloc[1]:.1f}."
        return f"{best} fits best. The next, {second}, has an AIC that is {behind.iloc[1]:,.1f} higher."

    def titled(self) -> pd.DataFrame:
        return self.table.rename(index=title_of)

    def __repr__(self) -> str:
        remarks = [f"{title_of(name)}: {text}" for name, text in self.remarks.items()]
        return "\n".join([self.sentence(), printed.as_text(self.titled()), *remarks])


def compare_distributions(fit: MixedFit, families: Sequence[str] | None = None) -> Distributions:
    """The fit's formula under each family, by maximum likelihood; by default those for its kind of outcome.

    A candidate has its usual link, and its other parameters are constants. A fit with more to it than that is listed
    too, as "your model". Data are simulated with the fitted effects of each participant and item.
    """
    plain = replace(fit.spec, method="ml", df="asymptotic", errors="model", cluster=None)
    names = list(dict.fromkeys([*(families or candidates(fit)), fit.spec.family]))
    specs = {name: replace(plain, family=name, link=None, parameters={}) for name in names}
    if fit.spec.parameters or fit.family.link != fit.family.links[0]:
        specs[OWN] = plain
    fits, remarks = {}, {}
    for place, (name, spec) in enumerate(specs.items()):
        spec.distribution()  # an unknown family is a mistake, not a candidate that fails
        progress.report(place / len(specs), "Fitting each distribution")
        try:
            found = fit if name == OWN and not spec.exact else fit_mixed(fit.problem.frame, spec)
        except InputError as error:
            remarks[name] = str(error)
            continue
        if found.converged:
            fits[name] = found
        else:
            remarks[name] = "The fit did not converge."
    if OWN in fits and fit.spec.parameters:
        remarks[OWN] = f"Only it has a formula for {words.listing(fit.spec.parameters)}, which gives it a head start."
    if not fits:
        raise InputError(f"No distribution could be fitted. {next(iter(remarks.values()))}")

    # The likelihood of categories is a probability, and that of measurements a density.
    discrete = any(each.family.discrete for each in fits.values())
    rivals = {name: each for name, each in fits.items() if each.family.discrete == discrete}
    remarks |= dict.fromkeys(fits - rivals.keys(), "The AIC of a measurement cannot be set against that of categories.")
    table = model_table(list(rivals), list(rivals.values()), [None] * len(rivals))
    table = table[["n_parameters", "log_likelihood", "AIC"]].sort_values("AIC").rename_axis("Distribution")
    table = table.assign(delta_AIC=table["AIC"] - table["AIC"].min()).reindex([*table.index, *(fits - rivals.keys())])

    observed = _per_trial(fit, fit.problem.observed.y)
    edges = _edges(observed, spare=0 if all(each.family.discrete for each in fits.values()) else 2)
    samples = {"observed": observed} | {name: _simulated(fits[name]) for name in table.index}
    shares = {name: np.histogram(values, edges)[0] / values.size for name, values in samples.items()}
    middles = (edges[:-1] + edges[1:]) / 2
    return Distributions(kinds.typed(table, index=kinds.LABEL), pd.DataFrame(shares, middles), remarks)


def candidates(fit: MixedFit, kind: OutcomeKind | None = None) -> tuple[str, ...]:
    """The families for this kind of outcome. Single answers have one only."""
    node, outcome = fit.spec.parsed.outcome[0], fit.problem.outcome
    if outcome.success is not None:
        return (fit.spec.family,)
    if not isinstance(node, Name) and not fit.family.discrete:  # log(rt) is no positive amount any more
        return "gaussian", "student"
    guessed = guess_kind(fit.problem.frame[node.column]) if isinstance(node, Name) else "measurement"
    return KINDS[kind_of(fit.spec.family, kind or guessed)]


def title_of(name: str) -> str:
    title = {"gaussian": "normal", OWN: OWN}.get(name) or FAMILIES[name].title
    return capital(title)


def _simulated(fit: MixedFit) -> Array:
    rng, eta = np.random.default_rng(0), fit.linear_predictors()
    first = np.broadcast_to(eta[0], (-(-SIMULATED // fit.n_obs), fit.n_obs))
    return _per_trial(fit, fit.family.sample([first, *eta[1:]], fit.problem.observed, rng))


def _per_trial(fit: MixedFit, y: Array) -> Array:
    trials = fit.problem.observed.trials
    return fit.family.scored(y[..., trials > 0]) / trials[trials > 0]


def _edges(values: Array, spare: int) -> Array:
    """Bins hold a whole number of the data's own steps, so that counts and frame-timed responses give no comb."""
    low, high = np.quantile(values, [FAR_OUT, 1 - FAR_OUT], method="nearest")
    gaps = np.diff(np.unique(values))
    step = np.median(gaps) if len(gaps) else 1.0
    width = step * max(np.ceil((high - low) / BINS / step), 1)
    return low - step / 2 + width * np.arange(-spare, np.ceil((high - low + step / 2) / width) + spare + 1)
