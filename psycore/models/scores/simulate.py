"""A simulated flanker task in two age groups."""

import numpy as np
import pandas as pd

SPACINGS = np.array([1, 2, 4])  # degrees between the target and its flankers


def simulate_flanker(participants: int = 32, repeats: int = 16, seed: int = 0) -> pd.DataFrame:
    """Incongruent flankers cost younger people 45 ms and older people 75 ms (SD 25), and less when they are far.

    Older people are 90 ms slower. Within a group, `distractibility` correlates at .6 with a person's true cost.
    """
    rng = np.random.default_rng(seed)
    older = np.arange(participants) % 2
    speed, susceptibility, unrelated = rng.normal(size=(3, participants))
    cost = 45 + 30 * older + 25 * susceptibility
    questionnaire = np.round(40 + 9 * (0.6 * susceptibility + 0.8 * unrelated)).astype(int)

    cells = rng.permuted(np.tile(np.arange(2 * len(SPACINGS)), (participants, repeats)), axis=1)
    who, trial = (part.ravel() for part in np.indices(cells.shape))
    spacing, incongruent = np.divmod(cells.ravel(), 2)
    interference = incongruent * cost[who] * np.array([1.3, 1.05, 0.65])[spacing]
    centre = 400 + 90 * older[who] + 40 * speed[who] + interference
    return pd.DataFrame(
        {
            "participant": np.array([f"P{index + 1:02}" for index in range(participants)])[who],
            "group": np.where(older[who], "older", "younger"),
            "distractibility": questionnaire[who],
            "trial": trial + 1,
            "congruency": np.where(incongruent, "incongruent", "congruent"),
            "spacing": SPACINGS[spacing],
            "correct": (rng.random(len(who)) > 0.03 + 0.05 * incongruent).astype(int),
            "rt": np.round(rng.normal(centre, 35) + rng.exponential(55, len(who))).astype(int),
        }
    )
