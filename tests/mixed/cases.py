"""A known truth for every family and link."""

import numpy as np
import pandas as pd

from psycore.mixed.families import FAMILIES
from psycore.mixed.families.base import Observed
from psycore.mixed.families.binomial import Binomial
from psycore.mixed.families.outcomes import Outcome

# Each parameter's linear predictor, then the family's constants. A new family needs a line here.
TRUTHS = {
    ("gaussian", "identity"): [5.0, 0.2],
    ("student", "identity"): [5.0, 0.2, 1.6],
    ("lognormal", "identity"): [1.0, -1.0],
    ("gamma", "log"): [1.0, 2.0],
    ("gamma", "identity"): [5.0, 3.0],
    ("inverse-gaussian", "log"): [1.0, 3.0],
    ("inverse-gaussian", "identity"): [5.0, 4.5],
    ("ex-gaussian", "identity"): [5.0, -0.7, 0.1],
    ("binomial", "logit"): [0.4],
    ("binomial", "probit"): [0.4],
    ("beta-binomial", "logit"): [0.4, 1.8],
    ("poisson", "log"): [1.2],
    ("negative-binomial", "log"): [1.5, 1.0],
    ("ordinal", "logit"): [0.3, 0.0, -0.9, -2.0],
    ("ordinal", "probit"): [0.3, 0.0, -0.6, -1.2],
}
TRIALS = 12


def family_of(name, link):
    return FAMILIES[name](link).for_outcome(Outcome("y", np.zeros(0), np.zeros(0), categories=(1, 2, 3, 4)))


def rows_of(family, y):
    return Observed(np.asarray(y, float), np.full(np.shape(y), TRIALS if isinstance(family, Binomial) else 1.0))


def experiment(name, link, seed, people=30, trials=40, effect=0.3, sd=0.3):
    """The table and the left side of its formula. Condition b adds `effect` to the first predictor."""
    family, rng = family_of(name, link), np.random.default_rng(seed)
    who, second = np.repeat(np.arange(people), trials), np.arange(people * trials) % 2
    first, *others = TRUTHS[name, link]
    eta = [first + effect * second + rng.normal(0, sd, people)[who], *np.array(others)[:, None]]
    observed = rows_of(family, np.zeros(len(who)))
    y = family.sample(eta, observed, rng)
    data = pd.DataFrame({"id": who, "cond": np.array(["a", "b"])[second], "y": y, "n": observed.trials})
    return data, "cbind(y, n - y)" if observed.trials[0] > 1 else "y"
