import numpy as np
import pytest

from psycore.models.scores.simulate import simulate_flanker


@pytest.fixture(scope="session")
def flanker():
    """Groups of 7 and 5 with uneven cells, and further columns for the scores that need them."""
    data = simulate_flanker(14, 12, seed=3).query("participant not in ('P02', 'P04')").sample(frac=0.9, random_state=0)
    rng = np.random.default_rng(0)
    present = rng.random(len(data)) < 0.5
    evidence = 1.2 * present + rng.normal(size=len(data))
    level = rng.choice([-3, -2, -1, 0, 1, 2, 3], len(data))
    return data.assign(
        target=np.where(present, "present", "absent"),
        said=np.where(evidence > 0.6, "yes", "no"),
        sure=np.digitize(np.abs(evidence - 0.6), [0.4, 1]) + 1,
        rating=np.digitize(evidence, [-0.4, 0.2, 0.6, 1, 1.6]),
        angle=rng.normal(0, 25, len(data)) % 360,
        level=level,
        longer=(level + rng.normal(size=len(data)) > (data["congruency"] == "incongruent")).astype(int),
    )
