"""The numbers that a certificate binds: the model's own, and those of every finding of its report."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from psycore.core.results import Claim, Finding, Test
from psycore.models.common.fit import Fit
from psycore.present.labels import NO_LABELS
from psycore.project.document import Results, Stated

FLOOR = 1e-6  # for what is zero but for rounding, where nothing gives the unit
FINDING = "finding "  # starts the names of these results


def findings(fit: Fit) -> tuple[Finding, ...]:
    """Without the user's labels, whose order of levels could turn a difference round."""
    return fit.labelled(NO_LABELS).report().findings if fit.converged else ()


def stated(finding: Finding) -> Stated:
    test = finding.test.name if finding.test else ""
    return Stated(about=finding.about, scale=finding.scale, test=test, testable=not finding.obstacle)


def model_claims(fit: Fit) -> dict[str, Claim]:
    return {"rows used": Claim(fit.n_obs, 0), **fit.claims()}


def finding_claims(fit: Fit) -> dict[str, Claim]:
    return {
        f"{FINDING}{finding.about}: {part}": claim
        for finding in findings(fit)
        for part, claim in _numbers(finding, fit.leeway)
        if not np.isnan(claim.values).all()
    }


def claims(fit: Fit) -> dict[str, Claim]:
    return finding_claims(fit) | model_claims(fit)


def written(found: dict[str, Claim]) -> Results:
    return {name: _as_json(claim.values) for name, claim in found.items()}


def as_stated(about: str, test: str, results: Results) -> Finding:
    """A finding's numbers as a document has them. What is not a number there is none here."""

    def number(value: object) -> float:
        return float(str(value)) if isinstance(value, int | float | str) else math.nan  # a huge integer becomes inf

    part = {
        name.rpartition(": ")[2]: value
        for name, value in results.items()
        if name.rpartition(": ")[0] == FINDING + about
    }
    estimate, lower, upper, statistic, p = (
        number(part.get(name)) for name in ("estimate", "lower", "upper", "statistic", "p")
    )
    df = tuple(map(number, degrees)) if isinstance(degrees := part.get("df"), list) else ()
    made = Test(test, df, statistic) if test else None
    return Finding(about=about, sentence="", estimate=estimate, lower=lower, upper=upper, test=made, p=p)


def _numbers(finding: Finding, leeway: float) -> Iterator[tuple[str, Claim]]:
    """`leeway` is a share of the interval's half-width, or of the number itself where it has no interval."""
    ends = {"estimate": finding.estimate, "lower": finding.lower, "upper": finding.upper}
    finite = [value for value in ends.values() if math.isfinite(value)]
    # An interval may be lopsided by orders of magnitude, as a ratio's is, so each end goes by its own side.
    sides = [gap for value in (finding.lower, finding.upper) if 0 < (gap := abs(value - finding.estimate)) < math.inf]
    usual = min(sides, default=max(map(abs, finite), default=0) + FLOOR / leeway)
    for part, value in ends.items():
        side = abs(value - finding.estimate)
        yield part, Claim(value, leeway * (max(side, usual) if math.isfinite(side) else usual))
    if test := finding.test:
        yield "statistic", Claim(test.statistic, leeway * (abs(test.statistic) + 1))
        yield "df", Claim(test.df, leeway * np.array(test.df, float))
    yield "p", Claim(finding.p, leeway * min(5 * finding.p, 1) + FLOOR)


def _as_json(values: Any) -> Any:
    """Lists within lists, as deep as `values` are. JSON has no NaN and no infinity."""
    if np.ndim(values):
        return [_as_json(value) for value in values]
    value = np.asarray(values).item()
    if np.isnan(value):
        return None
    return str(value) if np.isinf(value) else value
