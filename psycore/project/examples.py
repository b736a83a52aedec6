"""The simulated examples, and two published data sets to download. Running this module remakes data/."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from psycore.core.advice import Given
from psycore.core.errors import InputError
from psycore.core.locations import APP
from psycore.present import words
from psycore.present.labels import NO_LABELS, ColumnLabel, Labels
from psycore.project.journal import Seed
from psycore.project.value import NamedAnalysis, Project, Slot, stored
from psycore.tables.prepare import read_steps
from psycore.tables.read import read_table
from psycore.tables.reading.files import NamedFiles

HOST = "https://raw.githubusercontent.com"


class Example(NamedTuple):
    title: str
    credit: str
    files: dict[str, str | None]  # names, with the SHA-256 of those that are downloaded
    model: str
    given: Given  # the roles, as JSON; `suggest` makes the rest, as for anyone's data
    steps: tuple[Given, ...] = ()
    labels: Labels = NO_LABELS
    folder: str = ""  # under HOST, pinned to a commit

    def load(self, host: str = HOST, kept_in: Path | None = None) -> NamedFiles:
        if not self.folder:
            return [(name, (APP / "data" / name).read_bytes()) for name in self.files]
        import pooch

        try:
            paths = [
                pooch.retrieve(
                    f"{host}/{self.folder}/{name}",
                    f"sha256:{digest}",
                    name,
                    kept_in or pooch.os_cache("psycore"),
                    downloader=pooch.HTTPDownloader(timeout=15),
                )
                for name, digest in self.files.items()
            ]
        except OSError:
            raise InputError(
                f"{words.listing(self.files)} could not be downloaded. Check the internet connection, "
                "or use a simulated example."
            ) from None
        except ValueError:
            raise InputError(
                f"The download of {words.listing(self.files)} is not the published file. Try again later."
            ) from None
        return [(Path(path).name, Path(path).read_bytes()) for path in paths]


SIMULATED = "Simulated data: no real observers."
REPRODUCTION = {"outcome": "reproduced", "predictors": ["duration", "load"]}
DURATIONS = Labels(
    columns={
        "reproduced": ColumnLabel(name="Reproduced duration", unit="s"),
        "duration": ColumnLabel(name="Presented duration", unit="s"),
        "load": ColumnLabel(name="Memory load"),
    }
)
EXAMPLES = {
    "reproduction": Example(
        "Duration reproduction under memory load (simulated)",
        SIMULATED,
        {"simulated_reproduction.csv": None},
        "regression",
        REPRODUCTION,
        labels=DURATIONS,
    ),
    "duration": Example(
        "Duration reproduction, a smaller study (simulated)",
        SIMULATED,
        {"simulated_duration.csv": None},
        "regression",
        REPRODUCTION,
        labels=DURATIONS,
    ),
    "flanker": Example(
        "Flanker task in two age groups (simulated)",
        SIMULATED,
        {"simulated_flanker.csv": None},
        "scores",
        {"column": "rt", "by": ["congruency", "group"]},
        labels=Labels(columns={"rt": ColumnLabel(name="response time", unit="ms"), "spacing": ColumnLabel(unit="°")}),
    ),
    "surround": Example(
        "Surround suppression, eight observers (simulated)",
        SIMULATED,
        {"simulated_surround.csv": None},
        "psychometric",
        {},
    ),
    "timing": Example(
        "Timing that grows less precise with the interval (simulated)",
        SIMULATED,
        {"simulated_timing.csv": None},
        "location_scale",
        {"outcome": "produced", "predictors": ["interval"]},
        labels=Labels(
            columns={
                "produced": ColumnLabel(name="produced time", unit="ms"),
                "interval": ColumnLabel(name="target interval", unit="ms"),
            }
        ),
    ),
    "spread": Example(
        "Spread that grows with a predictor (simulated)",
        SIMULATED,
        {"simulated_spread.csv": None},
        "location_scale",
        {"outcome": "outcome", "predictors": ["x"]},
    ),
    "published-duration": Example(
        "Duration reproduction (Zang et al., 2025)",
        "Data of Zang, Zhu, Allenmark, Wu, Glasauer, Müller and Shi (2025), "
        "from github.com/msenselab/working_memory_reproduction.",
        {"AllValidData.csv": "a899e0fd034922e28c338e49d84e9480e4333628a48031217e577c4a73425ccb"},
        "regression",
        {"outcome": "repDur", "predictors": ["curDur", "WMSize"]},
        ({"op": "filter", "column": "Exp", "values": ["Exp1"]},),
        folder="msenselab/working_memory_reproduction/b488d9efc5339346f301561838b05fe9f7e96906/data",
    ),
    "published-surround": Example(
        "Surround suppression (Rokem and Landau)",
        "Data of Ariel Rokem and Ayelet Landau, from github.com/arokem/teach_optimization.",
        {
            "ortho.csv": "539d8db4ae02906a626f484a4813677eead8f2e5e4466a9a99770884153e789f",
            "para.csv": "655625a8763f71e84850be62a4881ed6441d294dc4cba646b1b318470fd13b7a",
        },
        "psychometric",
        {"stimulus": "contrast1", "response": "answer", "positive": 1, "conditions": ["file"], "participant": None},
        folder="arokem/teach_optimization/49d4365176ab5cbdf2558fbe76c3df09f63c57fd/data",
    ),
}


def load_example(name: str) -> pd.DataFrame:
    """One of EXAMPLES. Those whose name starts with "published" are downloaded; the others are simulated."""
    if name not in EXAMPLES:
        raise InputError(f"There is no example {name!r}. Choose {words.listing(map(repr, EXAMPLES), last='or')}.")
    return read_table(EXAMPLES[name].load()).data


@cache
def example_seed(name: str) -> Seed:
    """The example as a project. Its ids are fixed, so that it is the same one each time."""
    example = EXAMPLES[name]
    files, contents = stored(example.load())
    project = Project(
        name=example.title,
        example=name,
        files=files,
        steps=tuple(Slot(id=f"step-{number}", step=step) for number, step in enumerate(read_steps(example.steps))),
        labels=example.labels,
        analyses=(NamedAnalysis(id=example.model, name="Example", model=example.model, given=dict(example.given)),),
    )
    return Seed(project, contents)


def simulated_files() -> dict[str, str]:
    """The text of each file in data/."""
    from psycore.models.location_scale.simulate import simulate_location_scale, simulate_timing
    from psycore.models.psychometric.simulate import simulate_surround
    from psycore.models.regression.example import simulate_reproduction
    from psycore.models.regression.simulate import simulate_durations
    from psycore.models.scores.simulate import simulate_flanker

    makers: dict[str, Callable[[], pd.DataFrame]] = {
        "reproduction": lambda: simulate_reproduction(seed=2),
        "flanker": lambda: simulate_flanker(seed=1),
        "duration": lambda: simulate_durations(seed=1),
        "surround": lambda: simulate_surround(seed=1),
        "timing": lambda: simulate_timing(seed=1),
        "spread": lambda: simulate_location_scale(30, 40, seed=1),
    }
    return {
        next(iter(EXAMPLES[name].files)): make().round(4).to_csv(index=False, lineterminator="\n")
        for name, make in makers.items()
    }


if __name__ == "__main__":
    for file, text in simulated_files().items():
        (APP / "data" / file).write_bytes(text.encode())
