"""Each score against its definition, computed cell by cell with SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import psycore
from psycore import InputError

KEYS = ["participant", "congruency"]


def rate(t, target):
    said = t["said"][t["target"] == target] == "yes"
    return stats.norm.ppf((said.sum() + 0.5) / (len(said) + 1))


def area(t):
    signal, noise = (t["rating"][t["target"] == each] for each in ("present", "absent"))
    return stats.mannwhitneyu(signal, noise).statistic / len(signal) / len(noise)


SCORES = [
    ({"column": "rt"}, lambda t: t["rt"].mean()),
    ({"score": "median", "column": "rt"}, lambda t: t["rt"].median()),
    ({"score": "trimmed-mean", "column": "rt", "trim": 0.1}, lambda t: stats.trim_mean(t["rt"], 0.1)),
    ({"score": "sd", "column": "rt"}, lambda t: t["rt"].std()),
    ({"score": "cv", "column": "rt"}, lambda t: stats.variation(t["rt"], ddof=1)),
    ({"score": "proportion", "column": "said"}, lambda t: (t["said"] == "yes").mean()),
    (
        {"score": "inverse-efficiency", "column": "rt", "against": "correct"},
        lambda t: t["rt"][t["correct"] == 1].mean() / t["correct"].mean(),
    ),
    ({"score": "slope", "column": "rt", "against": "spacing"}, lambda t: np.polyfit(t["spacing"], t["rt"], 1)[0]),
    ({"score": "intercept", "column": "rt", "against": "spacing"}, lambda t: np.polyfit(t["spacing"], t["rt"], 1)[1]),
    ({"score": "d-prime", "column": "said", "against": "target"}, lambda t: rate(t, "present") - rate(t, "absent")),
    (
        {"score": "criterion", "column": "said", "against": "target"},
        lambda t: -(rate(t, "present") + rate(t, "absent")) / 2,
    ),
    ({"score": "auc", "column": "rating", "against": "target"}, area),
    ({"score": "auc", "column": "said", "confidence": "sure", "against": "target"}, area),
    ({"score": "circular-mean", "column": "angle"}, lambda t: stats.circmean(t["angle"], 180, -180)),
    ({"score": "circular-sd", "column": "angle"}, lambda t: stats.circstd(t["angle"], 360)),
]


@pytest.mark.parametrize(("choices", "definition"), SCORES, ids=[each.get("score", "mean") for each, _ in SCORES])
def test_a_score_and_its_difference_follow_the_definition(flanker, choices, definition):
    wanted = flanker.groupby(KEYS).apply(definition)
    fit = psycore.fit_scores(flanker, participant="participant", by=["congruency"], **choices)
    assert fit.cells["score"].to_numpy() == pytest.approx(wanted.to_numpy())
    assert fit.cells["n"].tolist() == flanker.groupby(KEYS).size().tolist()
    change = psycore.fit_scores(flanker, participant="participant", difference={"column": "congruency"}, **choices)
    assert change.cells["score"].to_numpy() == pytest.approx(wanted.unstack().diff(axis=1).iloc[:, 1].to_numpy())
    assert change.findings[0].p == pytest.approx(fit.findings[0].p)


def test_a_curves_estimate_is_the_psychometric_models(flanker):
    choices = {"participant": "participant", "by": ["congruency"], "score": "curve", "against": "level"}
    fit = psycore.fit_scores(flanker, "longer", estimate="pse", curve={"method": "ml", "lapse": 0}, **choices)
    curves = psycore.fit_psychometric(flanker, "level", "longer", by=KEYS, method="ml", lapse=0, pooling="none").curves
    assert fit.cells["score"].to_numpy() == pytest.approx(curves["pse"].to_numpy(), abs=1e-4, nan_ok=True)
    assert fit.findings[0].lower < 1 < fit.findings[0].upper
    with pytest.raises(InputError, match="no estimate 'centre'"):
        psycore.fit_scores(flanker, "longer", estimate="centre", curve={"method": "ml"}, **choices)


def test_counts_give_the_proportions_of_their_trials(flanker):
    counts = flanker.groupby([*KEYS, "spacing"])["correct"].agg(k="sum", m="size").reset_index()
    choices = {"participant": "participant", "by": ["congruency"], "score": "proportion"}
    from_counts = psycore.fit_scores(counts, "k", trials="m", **choices).cells
    pd.testing.assert_frame_equal(from_counts, psycore.fit_scores(flanker, "correct", **choices).cells)


def test_a_missed_response_lowers_accuracy_although_it_has_no_time(flanker):
    choices = {"participant": "participant", "score": "inverse-efficiency", "against": "correct"}
    missed = flanker.assign(rt=flanker["rt"].where(flanker["correct"] == 1))
    worded = missed.assign(correct=np.where(flanker["correct"], "correct", "incorrect"))
    wanted = psycore.fit_scores(flanker, "rt", **choices).cells
    for data in (missed, worded):
        pd.testing.assert_frame_equal(psycore.fit_scores(data, "rt", **choices).cells, wanted)


def test_tests_of_directions_do_not_depend_on_where_the_circle_is_cut(flanker):
    choices = {"participant": "participant", "by": ["congruency", "group"], "score": "circular-mean"}
    turned = [flanker.assign(angle=(flanker["angle"] + turn) % 360) for turn in (0, 180, 315)]
    first, *others = (psycore.fit_scores(data, "angle", **choices).anova(bayes=False)["F"].tolist() for data in turned)
    assert others == [pytest.approx(first)] * 2
    errors = psycore.fit_scores(turned[2], "angle", participant="participant", score="circular-mean", null=-40)
    assert abs(errors.findings[0].estimate - errors.null) < 10


def test_split_half_reliability_finds_the_true_one():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(400), 20)
    data = pd.DataFrame({"id": who, "y": rng.normal(size=400)[who] + rng.normal(0, 3, len(who))})
    found = psycore.fit_scores(data, "y", participant="id").reliability().iloc[0]
    assert found["lower"] < 1 / (1 + 9 / 20) < found["upper"] < found["lower"] + 0.15
    shuffled = psycore.fit_scores(data.sample(frac=1, random_state=1), "y", participant="id")
    assert shuffled.reliability().iloc[0].tolist() == pytest.approx(found.tolist())


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"score": "slope"}, "needs `against`"),
        ({"by": ["rt"]}, "two roles"),
        ({"by": ["trial"]}, "a factor may have 50"),
        ({"by": ["group"], "difference": {"column": "spacing"}}, "two levels of 'spacing'"),
        ({"difference": {"column": "group"}}, "at both levels of 'group'"),
        ({"score": "proportion"}, "Say which one counts"),
        ({"covariate": "spacing"}, "changes within P01"),
        ({"by": ["spacing"], "contrasts": [{"name": "c", "weights": {"spacing": {1: 1}}}]}, "add up to 0"),
        ({"by": ["spacing"], "contrasts": [{"name": "c", "weights": {"spacing": {1: 1, 3: -1}}}]}, "names '3'"),
        ({"by": ["group", "distractibility"]}, "There is no participant with group"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_its_cause(flanker, choices, message):
    with pytest.raises(InputError, match=message):
        psycore.fit_scores(flanker, "rt", participant="participant", **choices)
