import errno
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from psycore import InputError
from psycore.present.labels import ColumnLabel, Labels
from psycore.project import edits, journal, parsed
from psycore.project.archive import read_archive, write_archive
from psycore.project.bench import Bench
from psycore.project.journal import Seed
from psycore.project.parsed import KeptBench
from psycore.project.store import GUEST_HOURS, Store, expire_guests
from psycore.project.value import Item, NamedAnalysis, Project, Slot, digest_of, stored
from psycore.tables.steps import Trim

TEXTS = st.text(st.characters(codec="utf-8"), max_size=6)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=3,
)
PLACES = st.integers(0, 9)


def renamed(name):
    return lambda project: project.but(name=name)


def pick(parts, place):
    return parts[place % len(parts)] if parts else None


class Work(RuleBasedStateMachine):
    """Random edits, undos and reopenings, beside two plain lists that say what there must be."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.store = Store(Path(self.folder.name))
        self.done, self.undone, self.contents = [Project(name="p")], [], {}
        self.journal = self.store.create(Seed(self.done[0], {}))

    def teardown(self):
        self.folder.cleanup()

    @property
    def now(self):
        return self.done[-1]

    def change(self, edit, contents=None):
        self.journal.change("change", edit, contents)
        self.contents |= contents or {}
        if (new := edit(self.now)) != self.now:
            self.done, self.undone = [*self.done, new], []

    @rule(name=st.sampled_from(["a.csv", "b.csv", "ü/c.csv"]), content=st.binary(max_size=3), add=st.booleans())
    def upload(self, name, content, add):
        files, contents = stored([(name, content)])
        self.change(partial(edits.with_files, files=files, keep_others=add), contents)

    @rule(place=PLACES)
    def remove_file(self, place):
        self.change(partial(edits.without_file, file=pick(self.now.files, place)))

    @rule(column=TEXTS, place=PLACES, own=st.booleans())
    def insert_step(self, column, place, own):
        analysis = pick(self.now.analyses, place) if own else None
        before, new = pick((analysis or self.now).steps, place), Slot(step=Trim(column=column, upper=1.5))
        insert = partial(edits.inserted, new=[new], before=before and before.id)
        self.change(partial(edits.in_steps, analysis=analysis, edit=insert))

    @rule(place=PLACES, by=st.sampled_from([-1, 1, None]), on=st.booleans())
    def rearrange_step(self, place, by, on):
        if slot := pick(self.now.steps, place):
            count = len(self.now.steps)
            self.change(partial(edits.update_step, id=slot.id, on=on))
            edit = partial(edits.moved, id=slot.id, by=by) if by else partial(edits.without, id=slot.id)
            self.change(partial(edits.in_steps, analysis=None, edit=edit))
            assert len(self.now.steps) == count - (not by)

    @rule(name=TEXTS)
    def add_analysis(self, name):
        self.change(partial(edits.add_analysis, analysis=NamedAnalysis(name=name, model="regression")))

    @rule(place=PLACES, key=TEXTS, value=JSON)
    def choose(self, place, key, value):
        if analysis := pick(self.now.analyses, place):
            self.change(partial(edits.in_analysis, analysis=analysis, edit=partial(edits.choose, choices={key: value})))

    @rule(place=PLACES, caption=TEXTS, remove=st.booleans())
    def report_or_delete(self, place, caption, remove):
        if analysis := pick(self.now.analyses, place):
            item = Item(kind="paragraph", analysis=analysis.id, caption=caption)
            self.change(
                lambda now: edits.remove_analysis(now, analysis.id) if remove else now.but(items=(*now.items, item))
            )

    @rule(column=TEXTS, unit=TEXTS)
    def label(self, column, unit):
        self.change(lambda now: now.but(labels=Labels(columns={column: ColumnLabel(unit=unit)})))

    @rule()
    def undo(self):
        self.journal.undo(self.journal.head().revision)
        if len(self.done) > 1:
            self.undone.append(self.done.pop())

    @rule()
    def redo(self):
        self.journal.redo(self.journal.head().revision)
        if self.undone:
            self.done.append(self.undone.pop())

    @rule(page=TEXTS)
    def restart(self, page):
        self.journal.visit({"page": page})
        journal._parsed.cache_clear()
        self.journal = Store(self.store.folder).journal(self.store.listing()[0].id)
        assert self.journal.head().place == {"page": page}

    @rule()
    def send_to_a_colleague(self):
        bench = Bench(self.now, self.journal.content)
        bench.studies = dict  # these files are no tables
        project, contents = read_archive(write_archive(bench)).seed
        assert project == self.now and contents == {digest: self.contents[digest] for digest in project.digests()}

    @invariant()
    def nothing_is_lost(self):
        head = self.journal.head()
        assert self.journal.project() == self.now
        assert (len(head.done), len(head.undone)) == (len(self.done), len(self.undone))
        for project in (*self.done, *self.undone):
            assert all(self.journal.content(digest) == self.contents[digest] for digest in project.digests())


TestWork = Work.TestCase
TestWork.settings = settings(max_examples=15, stateful_step_count=30)


def test_a_changed_choice_writes_no_data_again(store, seed):
    kept = store.create(seed)
    (file,) = (kept.folder / "contents").iterdir()
    before = file.stat()
    kept.change("rename", renamed("other"), seed.contents)
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize("writes_that_succeed", [0, 1, 2])
def test_a_full_disk_is_named_and_leaves_the_last_good_state(store, seed, monkeypatch, writes_that_succeed):
    kept, sync, calls = store.create(seed), os.fsync, []

    def filling(descriptor):
        calls.append(descriptor)
        if len(calls) > writes_that_succeed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(descriptor)

    files, contents = stored([("late.csv", b"x\n1\n")])
    add = partial(edits.with_files, files=files, keep_others=True)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        with pytest.raises(InputError, match=r"No space left.*as it was before"):
            kept.change("add", add, contents)
    assert kept.project() == seed.project and not list(kept.folder.rglob("*.unfinished"))
    assert writes_that_succeed == 2 or kept.held() == set(seed.contents)
    kept.change("add", add, contents)
    assert len(kept.project().files) == 2


@pytest.mark.skipif(os.name != "posix", reason="It needs SIGKILL.")
def test_a_process_that_is_killed_while_it_saves_loses_no_finished_change(store, seed):
    kept = store.create(seed)
    code = (
        "import itertools, sys; from psycore.project.store import Store\n"
        "kept = Store.of_owner().journal(sys.argv[1])\n"
        "for n in itertools.count(): kept.change('', lambda p: p.but(name=str(n))); print(n, flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", code, kept.id], stdout=subprocess.PIPE) as writer:
        confirmed = [int(writer.stdout.readline()) for _ in range(20)]
        writer.send_signal(signal.SIGKILL)
        confirmed += map(int, writer.stdout.read().split())
    assert int(kept.project().name) - confirmed[-1] in (0, 1)
    kept.change("", renamed("after"))  # and it left no lock behind


def test_changes_from_many_tabs_at_once_are_all_kept(store, seed):
    id = store.create(seed).id

    def choose(number):
        store.journal(id).change("", lambda now: now.but(view=now.view | {str(number): number}))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(choose, range(12)))
    assert store.journal(id).project().view == {str(number): number for number in range(12)}


def test_undo_never_takes_back_a_change_that_the_tab_has_not_seen(store, seed):
    kept = store.create(seed)
    _, seen = kept.change("mine", renamed("mine"))
    kept.change("theirs", renamed("theirs"))
    assert kept.undo(seen.revision) is None and kept.project().name == "theirs"


def test_data_that_no_undo_can_reach_leave_the_disk(store, seed, monkeypatch):
    monkeypatch.setattr(journal, "UNDOS", 2)
    kept = store.create(seed)
    for content in (b"1", b"2", b"3"):
        files, contents = stored([("sleep.csv", content)])
        kept.change("", partial(edits.with_files, files=files, keep_others=True), contents)
    assert {path.name for path in (kept.folder / "contents").iterdir()} == set(map(digest_of, (b"1", b"2", b"3")))


def test_a_copy_stands_alone_and_deleting_removes_everything(store, seed):
    original = store.create(seed)
    copy = store.copy(original.id)
    store.delete(original.id)
    with pytest.raises(InputError, match="deleted"):
        original.change("", renamed("back"))
    assert [path.name for path in store.folder.iterdir()] == [copy.id]
    assert [each.name for each in store.listing()] == ["Sleep, copy"]
    assert len(Bench(copy.project(), copy.content).table.data) == 180


def test_a_damaged_or_newer_project_is_listed_with_its_cause_and_left_alone(store, seed):
    damaged, newer = store.create(seed), store.create(seed)
    (damaged.folder / "head.json").write_text("{")
    (newer.folder / "head.json").write_text('{"format": 2, "unheard": 1}')
    problems = {each.id: each.problem for each in store.listing()}
    assert "cannot be read" in problems[damaged.id] and "Upgrade" in problems[newer.id]
    newer.visit({"page": "data"})
    assert "unheard" in (newer.folder / "head.json").read_text()


@pytest.mark.skipif(os.name != "posix", reason="Windows keeps a user's folders private by other means.")
def test_nobody_else_can_read_anything(store, seed):
    store.create(seed).change("", renamed("x"))
    home = store.folder.parent
    assert not [path for path in (home, *home.rglob("*")) if path.stat().st_mode & 0o077]


def test_guests_reach_only_their_own_projects_which_expire(store, seed):
    owners, ann, bob = store.create(seed), Store.of_guest("a" * 32), Store.of_guest("b" * 32)
    anns, bobs = ann.create(seed), bob.create(seed)
    assert [each.id for each in ann.listing()] == [anns.id]
    assert not any(ann.has(id) for id in (owners.id, bobs.id, f"../../projects/{owners.id}"))
    long_ago = time.time() - (GUEST_HOURS + 1) * 3600
    for path in (ann.folder, bob.folder, anns.folder / "head.json", owners.folder / "head.json"):
        os.utime(path, (long_ago, long_ago))
    expire_guests()
    assert not ann.folder.exists() and bob.has(bobs.id) and store.has(owners.id)


def test_guests_cannot_fill_the_disk_alone_or_together(store, monkeypatch):
    monkeypatch.setattr("psycore.project.store.GUEST_ROOM", 250_000)
    monkeypatch.setattr("psycore.project.store.CLASS_ROOM", 350_000)

    def seed_of(letter):
        files, contents = stored([("data.csv", letter * 100_000)])
        return Seed(Project(name="p", files=files), contents)

    ann, bob = Store.of_guest("a" * 32), Store.of_guest("b" * 32)
    first, second, late = ann.create(seed_of(b"a")), ann.create(seed_of(b"b")), seed_of(b"c")
    add = partial(edits.with_files, files=late.project.files, keep_others=False)
    for refused in (
        partial(ann.create, late),
        partial(ann.copy, first.id),
        partial(first.change, "", add, late.contents),
    ):
        with pytest.raises(InputError, match="A guest's projects can take"):
            refused()
    bob.create(late)
    with pytest.raises(InputError, match="All guests together"):
        bob.create(late)
    first.change("", renamed("Choices still fit"))
    assert len(list(ann.folder.iterdir())) == 2 and first.project().files == seed_of(b"a").project.files
    ann.delete(second.id)
    assert bob.create(late) and all(store.create(late) for _ in range(4))  # the owner has no limit


@pytest.mark.parametrize("kind", ["spss", "psychopy_three_files", "qualtrics", "jspsych_json"])
def test_a_kept_table_is_the_one_that_was_read_and_never_outlasts_its_files(store, monkeypatch, kind):
    monkeypatch.setattr(parsed, "LEAST_FILES", 1)
    paths = (Path(__file__).parents[1] / "tables/files" / kind).iterdir()
    files, contents = stored((path.name, path.read_bytes()) for path in paths if path.name != "expected.json")
    kept = store.create(Seed(Project(name="p", files=files), contents))
    (first := KeptBench(kept)).keep_table()
    with monkeypatch.context() as patch:
        patch.setattr(kept, "content", None)  # so that the files cannot be read
        again = KeptBench(kept).table
    pd.testing.assert_frame_equal(again.data, first.table.data)
    assert (again.notes, again.labels, again.files) == (first.table.notes, first.table.labels, first.table.files)
    files, contents = stored([("other.csv", b"x,y\n1,2\n3,4\n")])
    kept.change("", partial(edits.with_files, files=files, keep_others=False), contents)
    assert len(KeptBench(kept).table.data) == 2
    (kept.folder / "table").write_bytes(b"damaged")
    assert len(KeptBench(kept).table.data) == 2


def test_moving_an_own_step_before_a_shared_one_changes_no_other_analysis(seed):
    project = seed.project
    shared, own = project.steps[0], project.analyses[1].steps[0]
    moved = edits.reordered(project, project.analyses[1], [own.id, shared.id])
    steps = [[slot.step for slot in moved.slots(each)] for each in moved.analyses]
    assert steps == [[shared.step], [own.step, shared.step]]


def test_a_step_that_is_shared_is_not_applied_twice_in_a_copy(seed):
    early = seed.project.analyses[1]
    shared = edits.share_step(edits.add_analysis(seed.project, edits.copy_of(early)), early.steps[0])
    assert [shared.slots(each) for each in shared.analyses] == [seed.project.slots(early)] * 3
