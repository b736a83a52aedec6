"""Changes to a project. Each finds its target by id, so it does the right thing on a project that has moved on."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from psycore.core.choices import Json, plain
from psycore.project.value import (
    Identified,
    Item,
    NamedAnalysis,
    Project,
    Slot,
    Slots,
    StoredFile,
    new_id,
    unused,
)
from psycore.tables.reading.files import base_name

Edit = Callable[[Project], Project]
Listed = TypeVar("Listed", bound=Identified)
MOST_VIEW_CHOICES = 200  # of a page; those that were set longest ago make way


def without(parts: tuple[Listed, ...], id: str) -> tuple[Listed, ...]:
    return tuple(part for part in parts if part.id != id)


def updated(parts: tuple[Listed, ...], id: str, **changes: object) -> tuple[Listed, ...]:
    return tuple(part.but(**changes) if part.id == id else part for part in parts)


def inserted(parts: tuple[Listed, ...], new: Iterable[Listed], before: str | None = None) -> tuple[Listed, ...]:
    """At the end, if there is no such part as `before`."""
    place = next((index for index, part in enumerate(parts) if part.id == before), len(parts))
    return (*parts[:place], *new, *parts[place:])


def moved(parts: tuple[Listed, ...], id: str, by: int) -> tuple[Listed, ...]:
    rest = list(without(parts, id))
    for index, part in enumerate(parts):
        if part.id == id:
            rest.insert(max(index + by, 0), part)
    return tuple(rest)


def merged(old: tuple[StoredFile, ...], new: Iterable[StoredFile]) -> tuple[StoredFile, ...]:
    """A file that comes again under its name, with other content, is a newer version."""
    added = tuple(new)
    names = {file.name for file in added}
    return (*(file for file in old if file.name not in names), *added)


def with_files(project: Project, files: Iterable[StoredFile], keep_others: bool) -> Project:
    """A file that has the name of a joined table is that table's newer version.

    It joins the data files only if its forerunner was one, as a workbook with trials and participants is.
    """
    arrived = tuple(files)
    apart = set(project.joined_names()) - {base_name(file.name) for file in project.files}
    trials = tuple(file for file in arrived if base_name(file.name) not in apart)
    listed = merged(project.files, trials) if keep_others or not trials else trials
    return with_joined(project.but(files=listed), arrived)


def with_joined(project: Project, files: Iterable[StoredFile]) -> Project:
    """Of `files`, those that steps join take the place of their forerunners."""
    names = project.joined_names()
    newer = {name: file.but(name=name) for file in files if (name := base_name(file.name)) in names}
    return project.but(joined=merged(project.joined, newer.values()))


def without_file(project: Project, file: StoredFile) -> Project:
    return project.but(files=tuple(each for each in project.files if each != file))


def noted(view: Json, key: str, value: object) -> Json:
    others = [(name, kept) for name, kept in view.items() if name != key]
    return dict([*others, (key, plain(value))][-MOST_VIEW_CHOICES:])


def in_analysis(project: Project, analysis: NamedAnalysis, edit: Callable[[NamedAnalysis], NamedAnalysis]) -> Project:
    """An analysis that the project does not have, such as a page's first, joins it with its first change."""
    analyses = add_analysis(project, analysis).analyses
    return project.but(analyses=tuple(edit(each) if each.id == analysis.id else each for each in analyses))


def add_analysis(project: Project, analysis: NamedAnalysis) -> Project:
    if project.analysis(analysis.id):  # the same button, pressed twice
        return project
    name = unused(analysis.name, (each.name for each in project.analyses))
    return project.but(analyses=(*project.analyses, analysis.but(name=name)))


def copy_of(analysis: NamedAnalysis) -> NamedAnalysis:
    steps = tuple(slot.but(id=new_id()) for slot in analysis.steps)
    return analysis.but(id=new_id(), name=f"{analysis.name}, copy", steps=steps)


def rename_analysis(project: Project, analysis: NamedAnalysis, name: str) -> Project:
    free = unused(name, (each.name for each in without(project.analyses, analysis.id)))
    return in_analysis(project, analysis, lambda now: now.but(name=free))


def remove_analysis(project: Project, id: str) -> Project:
    items = tuple(item for item in project.items if item.analysis != id)
    return project.but(analyses=without(project.analyses, id), items=items)


def put_item(project: Project, item: Item) -> Project:
    """It takes the place and the caption of one with its id or its subject. Otherwise it goes at the end."""
    old = next((each for each in project.items if each.id == item.id or each.subject == item.subject), None)
    return renew_item(project, old.id, item) if old else project.but(items=(*project.items, item))


def renew_item(project: Project, id: str, new: Item) -> Project:
    return project.but(items=updated(project.items, id, source=new.source, title=new.title, snapshot=new.snapshot))


def choose(analysis: NamedAnalysis, choices: Mapping[str, object], forget: Iterable[str] = ()) -> NamedAnalysis:
    forgotten = set(forget)
    kept = {key: value for key, value in analysis.given.items() if key not in forgotten}
    return analysis.but(given=kept | plain(choices))


def in_steps(project: Project, analysis: NamedAnalysis | None, edit: Callable[[Slots], Slots]) -> Project:
    """Change the steps of `analysis`, or the shared ones."""
    if analysis:
        return in_analysis(project, analysis, lambda now: now.but(steps=edit(now.steps)))
    return project.but(steps=edit(project.steps))


def yield_levels(project: Project, analysis: NamedAnalysis | None, slots: Iterable[Slot]) -> Project:
    """A step that makes or orders a column's levels has the last word, over any order that was chosen before it."""
    written = {name for slot in slots for name in slot.step.writes()}

    def yielded(each: NamedAnalysis) -> NamedAnalysis:
        levels = each.given.get("levels")
        if not isinstance(levels, dict) or (analysis and each.id != analysis.id):
            return each
        return choose(each, {"levels": {name: [] if name in written else order for name, order in levels.items()}})

    return project.but(analyses=tuple(map(yielded, project.analyses)))


def update_step(project: Project, id: str, **changes: object) -> Project:
    """In whichever list it is."""
    analyses = tuple(each.but(steps=updated(each.steps, id, **changes)) for each in project.analyses)
    return project.but(steps=updated(project.steps, id, **changes), analyses=analyses)


def share_step(project: Project, slot: Slot) -> Project:
    """It leaves every analysis that has it, such as a copy, which would otherwise apply it twice."""
    analyses = tuple(
        each.but(steps=tuple(own for own in each.steps if own.step != slot.step)) for each in project.analyses
    )
    return project.but(steps=(*without(project.steps, slot.id), slot), analyses=analyses)


def reordered(project: Project, analysis: NamedAnalysis | None, ids: list[str]) -> Project:
    """Put these steps in this order, in the places that they hold. Steps that are not named stay where they are.

    An analysis's own step cannot go before a shared one. If it must, the shared steps from there on are switched to
    being each analysis's own, so that no other analysis changes.
    """
    own = (project.analysis(analysis.id) or analysis).steps if analysis else ()
    slots = (*project.steps, *own)
    wanted = iter(sorted((slot for slot in slots if slot.id in ids), key=lambda slot: ids.index(slot.id)))
    order = tuple(next(wanted) if slot.id in ids else slot for slot in slots)
    shared = next((place for place, slot in enumerate(order) if slot in own), len(order))
    handed = tuple(slot for slot in order[shared:] if slot not in own)
    analyses = tuple(
        each.but(steps=order[shared:])
        if analysis and each.id == analysis.id
        else each.but(steps=(*(slot.but(id=new_id()) for slot in handed), *each.steps))
        for each in project.analyses
    )
    return project.but(steps=order[:shared], analyses=analyses)
