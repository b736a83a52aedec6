"""The choices of psychometric curves."""

from typing import Any

import streamlit as st

from pages.widgets.model import Page, offered
from psycore.core.choices import validated
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.models.psychometric.spec import CurveSpec
from psycore.present import words
from psycore.tables import columns

TASKS = {"lapse": "Which of two (PSE)", "free": "Yes/no detection", "forced": "Forced choice (n alternatives)"}
METHODS = {"bayes": "Bayesian beta-binomial", "ml": "Maximum likelihood", "least-squares": "Least squares"}
YES = ("1", "true", "yes", "correct", "seen", "test", "long", "right")


def choose(page: Page) -> CurveSpec:
    form, roles = page.form, page.roles
    start: CurveSpec = page.start or _guess(page)
    stimulus = form.one(
        "Stimulus level",
        offered(roles.numbers("stimulus"), start.stimulus or None),
        start.stimulus,
        "The number that varied from trial to trial.",
    )
    chosen: dict[str, Any] = {"stimulus": stimulus, "levels": start.levels}
    if form.segments(
        "Each row is",
        {False: "One trial", True: "A count"},
        bool(start.trials),
        "A count is k responses out of n trials.",
    ):
        counts = [name for name in roles.numeric if name != stimulus]
        chosen["response"] = form.one(
            "Number of yes responses", counts, start.response, "How many of the trials had the response that counts."
        )
        chosen["trials"] = form.one(
            "Number of trials",
            [name for name in counts if name != chosen["response"]],
            start.trials or roles.guess("trials", counts),
            "Out of how many.",
        )
    else:
        options = offered(roles.responses([stimulus]), None if start.trials else start.response or None)
        chosen["response"] = response = form.one(
            "Response", options, start.response, "A column with two possible answers."
        )
        answers = page.once(columns.level_labels, response, ())
        saved = words.label(start.positive) if response == start.response else None
        default = (
            saved if saved in answers else next((answer for answer in answers if answer.lower() in YES), answers[-1])
        )
        chosen["positive"] = form.given(response).one(
            "Which response counts?", answers, default, "The curve shows how often this one was given."
        )
    used = [stimulus, chosen["response"], chosen.get("trials")]
    participant = form.one(
        "Participant",
        offered(roles.groups("participant", used), start.participant),
        start.participant,
        "Each gets their own curves, and the group a result.",
        none="None",
    )
    options = [name for name in offered(roles.conditions(used), *start.conditions) if name != participant]
    conditions = form.several("Conditions", options, start.conditions, "A curve is fitted to each combination.")
    by = [*filter(None, [participant]), *conditions]
    chosen |= {"participant": participant, "by": start.by if set(by) == set(start.by) else by}

    alternatives = (
        round(1 / start.guess)
        if not isinstance(start.guess, str) and start.guess and (1 / start.guess).is_integer()
        else None
    )
    task = form.one(
        "Task",
        TASKS,
        "forced" if alternatives else start.guess,
        "It sets the curve's floor, and whether the result is a PSE or a threshold.",
    )
    if task == "forced":
        task = 1 / form.number("Alternatives", alternatives or 2, "Chance is one in this many.", min_value=2)
    if task == "lapse" or start.standard is not None:
        chosen["standard"] = _standard(page, start, used)
    if task != "lapse" or start.proportion:
        chosen["proportion"] = form.number(
            "Threshold at proportion",
            start.proportion,
            "Leave empty for halfway up the curve.",
            min_value=0.001,
            max_value=0.999,
            step=0.05,
        )
    with st.expander("Expert choices"):
        chosen |= _expert(page, start, task, bool(alternatives))
    return validated(chosen, CurveSpec, "these choices")


def _guess(page: Page) -> CurveSpec:
    roles = page.roles
    participant, responses = roles.participant, roles.two_valued()
    response = roles.guess("response", responses)
    trials = None if response else roles.guess("trials", roles.numeric)
    if trials:
        response = next(iter(roles.numbers("response", [trials])), None)
    stimulus = next(iter(roles.numbers("stimulus", [response, trials, participant, *responses])), "")
    response = response or (stimulus and roles.answer_to(stimulus)) or ""
    rest = roles.conditions([stimulus, response, trials, participant, *(["file"] if participant else [])])
    by = tuple(filter(None, [participant, roles.guess("condition", rest)]))
    return CurveSpec(stimulus=stimulus, response=response, trials=trials, by=by, participant=participant)


def _standard(page: Page, start: CurveSpec, used: list[Any]) -> Any:
    names = [name for name in page.roles.numeric if name not in used]
    default = start.standard if isinstance(start.standard, str) or start.standard is None else True
    default = default if page.start else page.roles.standard_for(used[0], names)
    kind = page.form.one(
        "Standard stimulus",
        {True: "A number…"} | {name: name for name in names},
        default,
        "With it, you get the PSE's shift and the Weber fraction.",
        none="None",
    )
    if kind is not True:
        return kind
    return page.form.number(
        "Level of the standard",
        float(start.standard) if default is True and start.standard is not None else None,
        "In the stimulus's units.",
        step=0.1,
    )


def _expert(page: Page, start: CurveSpec, task: Any, forced: bool) -> dict[str, Any]:
    form, rate = page.form, {"min_value": 0.0, "max_value": 0.5, "step": 0.01}
    titles = {name: sigmoid.title[0].upper() + sigmoid.title[1:] for name, sigmoid in SIGMOIDS.items()}
    chosen = {
        "method": form.one(
            "Method", METHODS, start.method, "The Bayesian intervals also allow for unsteady observers."
        ),
        "sigmoid": form.one("Sigmoid", titles, start.sigmoid, "The curve's shape."),
    }
    if chosen["sigmoid"] != "weibull":
        chosen["axis"] = form.one(
            "Stimulus axis",
            {"linear": "Linear", "log": "Logarithmic"},
            "linear" if start.sigmoid == "weibull" else start.axis,
            "The axis on which the curve has that shape.",
        )
    lapse = form.number(
        "Fix the lapse rate",
        None if start.lapse == "free" else float(start.lapse),
        "Leave empty to estimate it; 0 allows no lapses.",
        **rate,
    )
    guess = form.number(
        "Fix the guess rate",
        None if forced or isinstance(start.guess, str) else float(start.guess),
        "Leave empty to let the task decide.",
        **rate,
    )
    chosen |= {"lapse": "free" if lapse is None else lapse, "guess": task if guess is None else guess}
    chosen |= {"max_lapse": start.max_lapse, "max_guess": start.max_guess, "resamples": start.resamples}
    if chosen["method"] == "bayes":
        priors = {"mild": "Mild (as psignifit)", "strong": "Possibly strong"}
        chosen["overdispersion"] = form.one(
            "Expected overdispersion",
            priors,
            start.overdispersion,
            "Choose strong for observers whose performance comes and goes.",
        )
    else:
        chosen["max_lapse"] = form.number(
            "Highest lapse rate", float(start.max_lapse), "An estimated rate stays below this.", **rate
        )
        chosen["max_guess"] = form.number(
            "Highest guess rate",
            float(start.max_guess),
            "An estimated rate stays below this.",
            **rate | {"max_value": 0.9},
        )
        chosen["resamples"] = form.number(
            "Bootstrap resamples", start.resamples, "For the intervals.", min_value=100, max_value=20_000, step=1000
        )
    return chosen | {"seed": form.number("Seed", start.seed, "The same seed gives the same intervals.", min_value=0)}
