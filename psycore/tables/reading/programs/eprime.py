"""E-Prime: the text log of a session, and E-DataAid's export with four header rows."""

import re
from dataclasses import dataclass, field

from msgspec.structs import replace

from psycore.tables.reading.delimited import read_delimited
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, check_size, from_records

# A row of types, perhaps below the file's name. Rows of roles and of levels follow, and then the column names.
TYPES = re.compile(
    r'(?P<above>(.*\n){0,2}?)"?(STRING|INTEGER)"?([\t,;]"?(STRING|INTEGER|FLOAT|DOUBLE|REAL|DATE|TIME)"?)+'
)
LONGEST_HEAD = 4000  # bytes
MOST_LEVELS = 10  # E-Prime's own limit
BOOKKEEPING = ("VersionPersist", "LevelName", "Clock.Information")


@dataclass
class Frame:
    level: int
    cells: dict[str, str] = field(default_factory=dict)
    parents: list["Frame"] = field(default_factory=list)  # from the nearest outwards


def header_row(head: str) -> int | None:
    found = TYPES.match(head)
    return found["above"].count("\n") + 4 if found else None


def is_export(head: str) -> bool:
    return bool(header_row(head))


def read_export(text: bytes, options: ReadOptions) -> Sheet:
    sheet = read_delimited(text, replace(options, header_row=header_row(text[:LONGEST_HEAD].decode(errors="ignore"))))
    sheet.notes.append(Note("This is an export of E-DataAid, whose fourth header row names the columns.", earlier=True))
    return sheet


def is_log(head: str) -> bool:
    return head.startswith("*** Header Start ***")


def read_log(text: bytes, _: ReadOptions) -> Sheet:
    """A row for each frame with none inside it, with what its block and its session say, as E-DataAid shows it."""
    rows: list[dict[str, str]] = []
    notes = [Note("This is an E-Prime log: each row is a trial, with the values of its block and session.")]
    for session in text.decode().split("*** Header Start ***")[1:]:
        header, body = session.partition("*** Header End ***")[::2]
        level_names = [name.strip() for name in re.findall(r"LevelName:(.*)", header)]
        about, leaves = Frame(1, _cells(header)), _leaves(body)
        check_size(len(rows) + len(leaves), len(about.cells))
        rows += [_row(leaf, about, level_names) for leaf in leaves]
        if body.count("*** LogFrame Start ***") > body.count("*** LogFrame End ***"):
            notes.append(Note("The log breaks off within a trial, which is skipped."))
    sheet = from_records(rows, notes)
    sheet.decimal = ""  # it follows the computer's language
    return sheet


def _cells(lines: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in lines.splitlines())
    return {name.strip(): value.strip() for name, colon, value in pairs if colon and name.strip() not in BOOKKEEPING}


def _leaves(body: str) -> list[Frame]:
    """A frame is written when it ends, so a block follows its trials."""
    leaves: list[Frame] = []
    waiting: list[tuple[int, list[Frame]]] = []  # the levels of frames without a parent yet, each with its leaves
    for part in body.split("*** LogFrame End ***")[:-1]:
        before, _, lines = part.rpartition("*** LogFrame Start ***")
        level = re.search(r"Level: *([0-9]{1,2})\s*$", before)
        frame = Frame(min(int(level[1]), MOST_LEVELS) if level else 2, _cells(lines))
        inside: list[Frame] = []
        while waiting and waiting[-1][0] > frame.level:
            inside += waiting.pop()[1]
        for leaf in inside:
            leaf.parents.append(frame)
        if not inside and frame.level > 1:
            leaves.append(frame)
        waiting.append((frame.level, inside or [frame]))
    return leaves


def _row(leaf: Frame, header: Frame, level_names: list[str]) -> dict[str, str]:
    """Where a trial and its block use one name, the block's is marked: Procedure[Block]."""
    row, owner = dict(leaf.cells), dict.fromkeys(leaf.cells, leaf.level)
    for frame in [*leaf.parents, header]:
        level = level_names[frame.level - 1] if 0 < frame.level <= len(level_names) else f"Level {frame.level}"
        for name, value in frame.cells.items():
            row[name if owner.setdefault(name, frame.level) == frame.level else f"{name}[{level}]"] = value
    return {name: row[name] for name in [*header.cells, *row]}
