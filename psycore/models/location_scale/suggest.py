"""Every default of the location–scale model."""

import pandas as pd
from msgspec import structs

from psycore.core.advice import Advice, Given
from psycore.core.choices import Choices, fields_for, plain, validated
from psycore.core.errors import InputError
from psycore.models.common.people import PEOPLE_KEYS, People, find_people
from psycore.models.common.predictors import guess_predictors, is_switch, looks_coded
from psycore.models.location_scale.layout import check_roles
from psycore.models.location_scale.outcome import check_graded, doubts, guess_measurement
from psycore.models.location_scale.screening import Residuals, ScreenedTerms
from psycore.models.location_scale.spec import LocationScaleSpec, columns_of, products, with_terms_read, written
from psycore.models.location_scale.terms import Proposal
from psycore.tables import columns
from psycore.tables.roles import Roles

SPEC_KEYS = LocationScaleSpec.__struct_fields__
TERMS = ("mean", "scale", "levels")  # whoever gives one of these has decided what is a factor


class SpreadRoles(Choices, frozen=True, kw_only=True):
    """What `suggest` takes besides the people and the fit's own choices."""

    predictors: tuple[str, ...] | None = None  # of the mean and the spread
    covariates: tuple[str, ...] | None = None  # of the mean alone
    interactions: bool = True


def suggest(data: pd.DataFrame, **given: object) -> Advice:
    own = {key: value for key, value in given.items() if key not in (*SPEC_KEYS, *PEOPLE_KEYS)}
    roles = validated(own, SpreadRoles, "these roles")
    fixed = fields_for(LocationScaleSpec, given)
    known = with_terms_read(validated({"outcome": "", "group": ""} | fixed, LocationScaleSpec, "these choices"), data)
    if "group" in given:
        given = {"participant": known.group} | given

    outcome, predictors, covariates, people = _find_roles(data, known, roles, given)
    spec = structs.replace(
        known,
        outcome=outcome,
        group=people.participant,
        items=people.items,
        numbered_within=people.numbered_within,
        mean=known.mean if "mean" in given else (*predictors, *covariates),
        scale=known.scale if "scale" in given else tuple(predictors),
    )
    check_roles(spec)
    undecided = spec.predictors if given.keys().isdisjoint(TERMS) else ()
    coded = [name for name in undecided if looks_coded(people, name) or is_switch(people, name)]
    spec = structs.replace(spec, levels=spec.levels | dict.fromkeys(coded, ()))
    frame, _ = columns.complete_rows(columns.select(data, spec.columns))
    proposal = Proposal(frame, spec)
    if not given.keys() >= set(SPEC_KEYS):
        check_graded(frame[outcome])
        spec = _completed(spec, proposal, roles.interactions, given)
    return people.advice(
        data,
        [outcome, *spec.predictors],
        choices=plain(spec),
        roles={
            "outcome": outcome,
            "predictors": predictors,
            "covariates": covariates,
            "interactions": roles.interactions,
        },
        reasons=[
            *(f"{name} holds codes, so it is taken as a factor." for name in coded),
            *dict.fromkeys(proposal.reasons),
        ],
        cautions=[*doubts(frame[outcome], proposal.heaped), *proposal.cautions],
    )


def _find_roles(
    data: pd.DataFrame, known: LocationScaleSpec, roles: SpreadRoles, given: Given
) -> tuple[str, list[str], list[str], People]:
    """The outcome, the predictors of the spread, those of the mean alone, and the people."""
    outcome = known.outcome
    predictors = columns_of(known.scale) if "scale" in given else roles.predictors
    covariates = [*(roles.covariates or ()), *columns_of(known.mean)]
    if not outcome or predictors is None:
        design = [*(predictors or ()), *covariates]
        table, first = Roles(data), find_people(data, outcome or None, design, given)
        outcome = outcome or guess_measurement(table, first, [*first.columns, *first.items, *design])
        if predictors is None:
            predictors, others = _guess_predictors(table, first, [outcome, *(roles.covariates or ())])
            covariates += others if roles.covariates is None and "mean" not in given else []
    covariates = [name for name in dict.fromkeys(covariates) if name not in predictors]
    people = find_people(data, outcome, [*predictors, *covariates], given)
    if not people.participant:
        raise InputError(
            "This model needs several trials from each of several participants, but no column seems to name them. "
            "Pick the participant's column."
        )
    return outcome, list(predictors), covariates, people


def _guess_predictors(table: Roles, people: People, taken: list[str]) -> tuple[tuple[str, ...], list[str]]:
    """Of the spread, and of the mean alone. One column that varies within participants is asked about: the most
    graded number, if there is one.

    What differs between participants is in both equations. A person's mean and spread are correlated, so a group
    whose spread is left out would have its mean misjudged.
    """
    varied = guess_predictors(table, people, taken)
    within = [name for name in varied if not people.between(name)]
    within.sort(key=lambda name: -table.columns[name].distinct * table.columns[name].numeric)
    return (*within[:1], *filter(people.between, varied)), within[1:]


def _completed(spec: LocationScaleSpec, proposal: Proposal, interactions: bool, given: Given) -> LocationScaleSpec:
    """The terms and the family. The mean must fit before anything is said of the spread, so it comes first."""
    mean, scale = products(spec.mean), products(spec.scale)
    sloped = mean
    if interactions:
        full = proposal.with_interactions(columns_of(spec.scale))
        scale = scale if "scale" in given else full
        if "mean" not in given:  # a missing interaction would pass for spread, or shift a correlated effect
            sloped = products([*mean, *full])
            mean = products([*sloped, *proposal.with_interactions(columns_of(spec.mean))])
    errors = spec.errors if "errors" in given else proposal.errors(mean, scale)
    sloped = sloped if errors == "clustered" else mean  # the model's own errors hold only for terms with slopes
    location = products(spec.location_slope) if "location_slope" in given else proposal.slopes(sloped)
    spread = products(spec.scale_slope)
    if "scale_slope" not in given and spec.scale_intercept:
        spread = proposal.scale_slopes(scale, errors)
    missing = [] if "location_slope" in given else proposal.without_slopes(sloped, location)
    if errors == "model" and "scale_slope" not in given and spec.scale_intercept:
        missing += proposal.without_slopes(scale, spread)
    proposal.note_missing_slopes(products(missing), errors)

    if "mean" not in given:
        mean = proposal.curved_mean(ScreenedTerms(mean, location))
    residuals = Residuals(proposal.sample, ScreenedTerms(mean, location), ScreenedTerms(scale, spread))
    if not {"mean", "location_slope"} & given.keys() and (
        own := proposal.own_curves(ScreenedTerms(mean, location), residuals)
    ):
        mean, location = products([*mean, *own]), [*location, *own]
        residuals = Residuals(proposal.sample, ScreenedTerms(mean, location), ScreenedTerms(scale, spread))
    if "scale" not in given and (curved := proposal.curved_spread(scale, residuals)) != scale:
        scale = curved
        residuals = Residuals(proposal.sample, ScreenedTerms(mean, location), ScreenedTerms(scale, spread))

    chosen: dict[str, object] = {
        "mean": written(mean),
        "scale": written(scale),
        "location_slope": written(location) or None,
        "scale_slope": written(spread) or None,
        "errors": errors,
        "item_slopes": {name: written(proposal.item_slopes(name, mean, residuals)) for name in spec.items},
    }
    if "family" not in given:
        chosen["family"] = proposal.family(location, residuals)
    return structs.replace(spec, **{key: value for key, value in chosen.items() if key not in given})
