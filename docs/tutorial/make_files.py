"""Remakes stroop.zip: a simulated Stroop experiment, with one file a participant, laid out as PsychoPy saves them.

python -m docs.tutorial.make_files
"""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

RAW_FILES = Path(__file__).with_name("stroop.zip")
PARTICIPANTS, GUESSER = 24, 17
PRACTICE_TRIALS, TRIALS = 8, 96
COLOURS = np.array(["red", "green", "blue", "yellow"])
STROOP_EFFECT, ITS_SD = 0.070, 0.030  # seconds; the SD is between participants
ANTICIPATIONS = 0.015  # the share of presses that come before the word can have been seen


def trials(rng: np.random.Generator, count: int, speed: float, effect: float, accuracy: float) -> pd.DataFrame:
    clash = rng.permutation(count) % 2 == 1
    ink = rng.integers(4, size=count)
    other = (ink + rng.integers(1, 4, size=count)) % 4
    early = rng.random(count) < ANTICIPATIONS
    correct = rng.random(count) < np.where(early, 0.25, accuracy - 0.03 * clash)
    rt = rng.normal(speed + effect * clash, 0.05) + rng.exponential(0.1, count)
    return pd.DataFrame(
        {
            "word": COLOURS[np.where(clash, other, ink)],
            "ink": COLOURS[ink],
            "condition": np.where(clash, "incongruent", "congruent"),
            "key_resp.keys": COLOURS[np.where(correct, ink, other)].astype("U1"),
            "key_resp.corr": pd.array(correct, dtype="Int64"),
            "key_resp.rt": np.where(early, rng.uniform(0.02, 0.18, count), rt).round(4),
        }
    )


def session(rng: np.random.Generator, number: int) -> pd.DataFrame:
    """A row for the instructions, then the rows of two loops, each of which counts its own trials."""
    speed, effect = rng.normal(0.52, 0.06), rng.normal(STROOP_EFFECT, ITS_SD)
    person = (speed, 0.0, 0.28) if number == GUESSER else (speed, effect, 0.97)
    loops = [
        trials(rng, count, *person).assign(**{f"{loop}.thisN": pd.array(range(count), dtype="Int64")})
        for loop, count in (("practice", PRACTICE_TRIALS), ("trials", TRIALS))
    ]
    instructions = pd.DataFrame({"instructions.started": [0.0167]}, index=[-1])
    rows = pd.concat([*loops, instructions])
    return pd.concat([rows.tail(1), rows.head(-1)]).assign(participant=f"P{number:02}", expName="stroop")


def main() -> None:
    rng = np.random.default_rng(1)
    with zipfile.ZipFile(RAW_FILES, "w") as archive:
        for number in range(1, PARTICIPANTS + 1):
            member = zipfile.ZipInfo(f"P{number:02}_stroop.csv")  # with no date, so that the bytes stay the same
            text = session(rng, number).to_csv(index=False, lineterminator="\r\n")
            archive.writestr(member, text.encode("utf-8-sig"), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
