import pytest

from psycore.project.journal import Seed
from psycore.project.store import Store
from psycore.project.value import NamedAnalysis, Project, Slot, stored
from psycore.tables.prepare import read_steps


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("PSYCORE_HOME", str(tmp_path / "home"))
    return Store.of_owner()


@pytest.fixture(scope="session")
def seed(sleep):
    """Two analyses of the sleep study, with a shared step and one of the second's own."""
    files, contents = stored([("sleep.csv", sleep.to_csv(index=False).encode())])
    trim, early = read_steps(
        [{"op": "trim", "column": "Reaction", "upper": 450}, {"op": "trim", "column": "Days", "upper": 4}]
    )
    given = {"formula": "Reaction ~ Days + (Days | Subject)"}
    analyses = (
        NamedAnalysis(id="all", name="All days", model="regression", given=given),
        NamedAnalysis(id="early", name="Early days", model="regression", given=given, steps=(Slot(step=early),)),
    )
    return Seed(Project(name="Sleep", files=files, steps=(Slot(step=trim),), analyses=analyses), contents)
