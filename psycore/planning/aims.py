"""From a pilot of any model, or a stated design, to what can be planned for."""

from collections.abc import Iterator

from psycore.core.errors import InputError
from psycore.models.common.fit import Fit
from psycore.models.psychometric.result import PsychometricFit
from psycore.models.regression.result import RegressionFit
from psycore.models.scores.result import ScoresFit
from psycore.planning import curve_aims, regression_aims, score_aims, stated
from psycore.planning.scenario import Aim, Scenario
from psycore.planning.stated import StatedDesign
from psycore.present import words

Pilot = Fit | StatedDesign


def of_findings(pilot: Pilot, participant: str | None = None) -> Iterator[Scenario]:
    """The main one first."""
    if isinstance(pilot, StatedDesign):
        return stated.scenarios(pilot)
    if not isinstance(pilot, RegressionFit | ScoresFit | PsychometricFit):
        raise InputError(
            "Power is planned from a regression, scores, a group curve or a stated design. For an effect on the "
            'spread, fit a regression with parameters={"sigma": ...}, or score the SD.'
        )
    pilot.require_converged("a power analysis")
    if isinstance(pilot, RegressionFit):
        return regression_aims.of_findings(pilot, pilot.labels, participant)
    return score_aims.of_findings(pilot) if isinstance(pilot, ScoresFit) else curve_aims.of_findings(pilot)


def of_coefficients(pilot: Pilot, participant: str | None = None) -> Iterator[Scenario]:
    if isinstance(pilot, RegressionFit):
        pilot.require_converged("a power analysis")
        yield from regression_aims.of_coefficients(pilot, pilot.labels, participant)


def power_aims(pilot: Pilot) -> list[Aim]:
    """The findings that can be planned for, each with its size in the pilot and how that is measured."""
    return [scenario.aim for scenario in of_findings(pilot)]


def scenarios(pilot: Pilot) -> dict[str, list[Scenario]]:
    """Everything that can be planned for, under the keyword that names it."""
    return {"finding": list(of_findings(pilot)), "term": list(of_coefficients(pilot))}


def scenario_for(pilot: Pilot, term: str | None, finding: str | None, participant: str | None = None) -> Scenario:
    """`term` is a coefficient, or else a finding. With neither, it is the main finding."""
    if term and finding:
        raise InputError("Give either `term` or `finding`, not both.")
    wanted, known = term or finding, []
    for source in (of_coefficients, of_findings) if term else (of_findings,):
        for scenario in source(pilot, participant):
            if wanted in (None, scenario.aim.about):
                return scenario
            known.append(scenario.aim.about)
    if not wanted:
        raise InputError("This analysis makes no test to plan for. Add a condition or a predictor.")
    kind = "coefficient or finding" if term else "finding"
    raise InputError(
        f"There is no {kind} {wanted!r} to plan for. Choose from {words.listing(dict.fromkeys(known), 12)}."
    )
