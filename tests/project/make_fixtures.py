"""Writes the projects that hold a format to its promise, into the folder that is given.

One has every kind of part, with and without its data. The others have all that each model can put into a report.

Run it once for each new format. Files that are committed are never made again.
"""

import sys
from pathlib import Path

import plotly.graph_objects as go

import psycore
from psycore.present.labels import ColumnLabel, Labels, LevelLabel
from psycore.project import snapshots
from psycore.project.archive import write_archive
from psycore.project.bench import Bench
from psycore.project.examples import example_seed
from psycore.project.items import usual
from psycore.project.value import Item, NamedAnalysis, Pin, Project, Slot, Snapshot, digest_of, key_of, stored
from psycore.tables.prepare import read_steps
from psycore.tables.reading.sheet import ReadOptions

FORMULA = "reproduced ~ duration + group + (duration | participant)"
EXAMPLES = {"regression": "duration", "scores": "flanker", "psychometric": "surround", "location_scale": "spread"}


def whole_project():
    data = psycore.load_example("duration").drop(columns="file").query("trial <= 20")
    people = data[["participant"]].drop_duplicates().assign(group=["young", "old"] * 8)
    halves = {"first.csv": data.head(160), "second.csv": data.tail(160)}
    files, contents = stored((name, rows.to_csv(index=False, sep=";").encode()) for name, rows in halves.items())
    joined, more = stored([("people.csv", people.to_csv(index=False).encode())])
    join, trim, off, own = read_steps(
        [
            {"op": "join", "table": "people.csv", "column": "participant", "columns": ["group"]},
            {"op": "trim", "column": "reproduced", "upper": 1.6},
            {"op": "trim", "column": "reproduced", "lower": 1.0},
            {"op": "filter", "column": "load", "values": [1]},
        ]
    )
    pin = Pin(name="Intercepts", spec={"formula": "reproduced ~ duration + group + (1 | participant)"})
    main = NamedAnalysis(id="main", name="Main", model="regression", given={"formula": FORMULA}, pins=(pin,))
    light = main.but(
        id="light", name="Light load", steps=(Slot(id="own", step=own),), pins=(), view={"regression.x": 1}
    )
    levels = (LevelLabel(value="old", name="Older", colour="#0072B2"),)
    project = Project(
        name="Durations",
        files=files,
        joined=joined,
        read=ReadOptions(separator=";"),
        steps=(Slot(id="join", step=join), Slot(id="trim", step=trim), Slot(id="off", step=off, on=False)),
        labels=Labels(
            columns={"reproduced": ColumnLabel(name="Reproduction", unit="s"), "group": ColumnLabel(levels=levels)}
        ),
        analyses=(main, light),
        view={"explore.View": "shape"},
    )
    contents |= more
    bench = Bench(project, contents.__getitem__)
    fit = bench.study(main).fit
    exhibits = {
        "table": fit.marginal_means("group").means,
        "figure": go.Figure(go.Scatter(x=[1, 2], y=[3, 4]), {"height": 300}),
    }
    items = [
        Item(id="finding", kind="finding", analysis="main", source="duration"),
        Item(id="paragraph", kind="paragraph", analysis="light", caption="Light load"),
    ]
    for kind, exhibit in exhibits.items():
        snapshot, more = snapshot_of(bench, main, exhibit)
        contents |= more
        items.append(
            Item(
                id=kind,
                kind=kind,
                analysis="main",
                source=f"A {kind}",
                title=f"A {kind}",
                caption=f"My {kind}",
                snapshot=snapshot,
            )
        )
    return Bench(project.but(items=tuple(items)), contents.__getitem__)


def whole_report(example):
    """Its analysis leaves most choices to psycore. Its first chart is there twice: once as a snapshot."""
    project, contents = example_seed(example)
    bench, (analysis,) = Bench(project, contents.__getitem__), project.analyses
    fit = bench.study(analysis).fit
    sources = {"finding": [each.about for each in fit.report().findings]}
    sources |= {kind: usual(fit, kind) for kind in ("table", "figure")}
    items = [Item(kind=kind, source=source) for kind, names in sources.items() for source in names]
    title, figure = next(iter(sources["figure"].values()))
    snapshot, more = snapshot_of(bench, analysis, figure)
    items.append(Item(kind="figure", source=title, title=title, snapshot=snapshot))
    items = (item.but(id=f"item-{number}", analysis=analysis.id) for number, item in enumerate(items))
    return Bench(project.but(items=tuple(items)), (contents | more).__getitem__)


def snapshot_of(bench, analysis, exhibit):
    frozen, wording = snapshots.frozen(exhibit), key_of(bench.project.labels)
    snapshot = Snapshot(sha256=digest_of(frozen), basis=bench.basis(analysis), wording=wording, page=analysis.model)
    return snapshot, {snapshot.sha256: frozen}


if __name__ == "__main__":
    folder, bench = Path(sys.argv[1]), whole_project()
    folder.mkdir(exist_ok=True)
    (folder / "with_data.psycore").write_bytes(write_archive(bench))
    (folder / "without_data.psycore").write_bytes(write_archive(bench, with_data=False))
    for model, example in EXAMPLES.items():
        (folder / f"{model}.psycore").write_bytes(write_archive(whole_report(example)))
