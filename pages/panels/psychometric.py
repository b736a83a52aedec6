"""The choices of psychometric curves."""

import streamlit as st

from pages.panels import psychometric_tabs
from pages.widgets.page import Page, Panel
from pages.widgets.pickers import Field
from psycore.core.choices import validated
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.models.psychometric.spec import CurveSpec
from psycore.present.phrases import capital
from psycore.tables import columns

FORMS = {"sigmoid": "Rises or falls", "bell": "A bell", "window": "A window with two sides"}
TASKS = {"lapse": "Which of two (PSE)", "free": "Yes/no detection"}
TASKS_OF_A_WINDOW = {"lapse": "Equal to the lapse rate", "free": "Estimated"}
FORCED = {1 / count: f"Forced choice of {count}" for count in (2, 3, 4, 5, 6, 8, 10)}
METHODS = {"bayes": "Bayesian beta-binomial", "ml": "Maximum likelihood", "least-squares": "Least squares"}
POOLING = {"curve": "One group curve", "two-stage": "Two stages: pool the observers' estimates", "none": "None"}
RATE = {"min_value": 0.0, "max_value": 0.5, "step": 0.01}
SHAPE = ["form", "guess", "axis", "max_lapse", "proportion", "parameters"]  # they follow from what was measured


def pickers(page: Page) -> None:
    roles, choice = page.roles, page.choice
    stimulus = choice("stimulus", resets=[*SHAPE, "standard"]).one(
        "Stimulus level", roles.numbers("stimulus"), "The number that varied from trial to trial."
    )
    counted = bool(page.value("trials"))
    numbers = [name for name in roles.numeric if name != stimulus]
    responses = numbers if counted else list(dict.fromkeys([*roles.responses([stimulus]), *numbers]))
    response = choice("response", resets=["positive", "trials", *SHAPE]).one(
        "Response", responses, "A column with two possible answers, or with the count or proportion of one of them."
    )
    trials = choice("trials", resets=["positive", *([] if counted else ["response"]), *SHAPE]).one(
        "Number of trials",
        [name for name in numbers if name != response],
        "If the response is a count or a proportion: out of how many.",
        none="None: each row is one trial",
    )
    if not trials and response in page.data:
        answers = page.once(columns.level_labels, response, ())[:20]
        choice("positive").one("Which response counts?", answers, "The curve shows how often this one was given.")
    used = [stimulus, response, trials]
    _design(page, used)
    _task(page, used)
    with st.expander("Expert choices"):
        _curve(page)
        _own_curves(page)
        if page.value("participant"):
            _group(page)


def _design(page: Page, used: list[str]) -> None:
    roles, conditions = page.roles, page.value("conditions") or []

    def choose_participant(new: str | None) -> None:
        forget = ["by", "numbered_within", "leave_out", "flip", "parameters"]
        page.choose(forget, participant=new, conditions=[name for name in conditions if name != new])

    participant = Field(page.key("participant"), page.value("participant"), choose_participant).one(
        "Participant", roles.groups("participant", used), "Each gets their own curves, and the group one.", none="None"
    )
    factors = roles.conditions([*used, participant])
    if participant and (page.value("numbered_within") or "numbered_within" in page.given):
        page.choice("numbered_within", resets=["leave_out", "flip"]).several(
            "Numbered afresh in each", factors, "One label is a different person at each level of these."
        )
    page.choice("conditions", resets=["by", "parameters"]).several(
        "Conditions", list(dict.fromkeys([*factors, *conditions])), "A curve is fitted to each combination."
    )
    if participant and page.value("pooling") == "curve":
        page.choice("predictors", resets=["parameters"]).several(
            "Further predictors",
            roles.predictors([*used, participant, *conditions]),
            "What else may move the group's curve: of the trial, such as the previous stimulus, or of the person.",
        )


def _task(page: Page, used: list[str]) -> None:
    choice = page.choice
    form = choice("form", resets=["guess", "max_lapse", "proportion", "sigmoid", "prior", "parameters"]).one(
        "Shape", FORMS, "A bell or a window rises and falls again, as in simultaneity judgements; upside down too."
    )
    guess = page.value("guess")
    tasks = (TASKS if form == "sigmoid" else TASKS_OF_A_WINDOW) | FORCED
    if isinstance(guess, int | float) and guess not in tasks:
        tasks[guess] = f"A floor of {guess:.3g}"
    choice("guess", resets=["proportion", "parameters"]).one(
        "Task" if form == "sigmoid" else "Floor", tasks, "It sets the curve's floor, and what the result is called."
    )
    if guess == "lapse" or page.value("standard") is not None:
        _standard(page, [name for name in page.roles.numeric if name not in used])
    if form == "sigmoid" and (guess != "lapse" or page.value("proportion")):
        choice("proportion").number(
            "Threshold at proportion",
            "The threshold is the level at which the curve gets there.",
            min_value=0.001,
            max_value=0.999,
            step=0.05,
        )


def _standard(page: Page, names: list[str]) -> None:
    standard = page.value("standard")
    numeric = isinstance(standard, int | float)
    Field(
        page.key("kind of standard"),
        True if numeric else standard,
        lambda new: page.choose(standard=0.0 if new is True else new),
    ).one(
        "Standard stimulus",
        {True: "A number…"} | {name: name for name in names},
        "With it, you get the shift from it, and the Weber fraction.",
        none="None",
    )
    if numeric:
        page.choice("standard").number("Level of the standard", "In the stimulus's units.", step=0.1)


def _curve(page: Page) -> None:
    if page.value("form") != "bell":
        titles = {name: capital(sigmoid.title) for name, sigmoid in SIGMOIDS.items()}
        page.choice("sigmoid").one("Sigmoid", titles, "The shape of the curve, or of a window's sides.")
    if page.value("sigmoid") != "weibull":
        axes = {"linear": "Linear", "log": "Logarithmic"}
        page.choice("axis").one("Stimulus axis", axes, "The axis on which the curve has that shape.")
    page.choice("lapse", resets=["parameters"]).number(
        "Fix the lapse rate", "Leave empty to estimate it; 0 allows no lapses.", **RATE
    )
    guess = page.value("guess")
    Field(
        page.key("fixed guess"),
        None if guess in FORCED else guess,
        lambda new: page.choose(["parameters"], guess=new),
        clear=lambda: page.choose(["guess"]),
    ).number("Fix the guess rate", "Leave empty to let the task decide.", **RATE)


def _own_curves(page: Page) -> None:
    choice = page.choice
    if choice("method").one("Method", METHODS, "Of each observer's own curve.") == "bayes":
        if page.value("form") == "sigmoid":
            priors = {"broad": "Broad", "psignifit": "As psignifit"}
            choice("prior").one("Prior", priors, "psignifit's keeps the width between the levels' spacing and range.")
        choice("overdispersion").one(
            "Expected overdispersion",
            {"mild": "Mild", "strong": "Possibly strong"},
            "Choose strong for observers whose performance comes and goes.",
        )
    else:
        choice("max_lapse").number("Highest lapse rate", "An estimated rate stays below this.", **RATE)
        choice("max_guess").number(
            "Highest guess rate", "An estimated rate stays below this.", **RATE | {"max_value": 0.9}
        )
        choice("resamples").number(
            "Bootstrap resamples", "For the intervals.", min_value=100, max_value=20_000, step=1000
        )
    choice("seed").number("Seed", "The same seed gives the same intervals.", min_value=0)


def _group(page: Page) -> None:
    pooling = page.choice("pooling", resets=["predictors", "parameters"]).one(
        "Group result", POOLING, "One curve fits all trials at once. Two stages can add up the observers' biases."
    )
    page.choice("include_marked").switch("Keep marked participants", "Also those who guess or give one answer.")
    if pooling == "curve" and page.advice.choices:
        for name in CurveForm.of(validated(page.advice.choices, CurveSpec, "these choices")).predicted:
            page.choice("parameters", name).text(
                f"Formula of {name}",
                "Such as cond + age + (cond | id). Leave empty for the usual one.",
                placeholder="The usual one",
            )


PANEL = Panel(
    model="psychometric",
    example="surround",
    pickers=pickers,
    above=psychometric_tabs.marked,
    shown_above=("marked", "left_out"),
    chart=psychometric_tabs.main_chart,
    tabs=psychometric_tabs.tabs,
)
