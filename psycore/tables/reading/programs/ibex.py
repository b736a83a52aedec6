"""Results of Ibex and PCIbex, whose columns are named in comments that recur between the rows."""

import csv
import re
from collections import Counter

from psycore.core.errors import InputError
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, free_name, from_records

COLUMN = re.compile(r"#\s+(?:Col\. )?([0-9]{1,4})[.:] (.+?)\.?\s*")
LINE = re.compile(r"# Line [0-9]+:")  # rows may come in groups, each line of which has its own columns


def is_results(head: str) -> bool:
    return head.startswith("#") and bool(re.search(r"(?m)^# (Columns|The lines) below this comment are", head))


def read_results(text: bytes, _: ReadOptions) -> Sheet:
    """A comment renames its own column only, and the others keep their names."""
    layouts: list[dict[int, str]] = [{}]
    rows, sessions, session, turn = [], [], 0, 0
    for number, line in enumerate(re.split(r"\r\n?|\n", text.decode()), 1):
        if line.startswith("# Results on"):
            session += 1
        elif line.startswith("# Columns below"):
            layouts, turn = [{}], 0
        elif line.startswith("# The lines below"):
            layouts, turn = [], 0
        elif LINE.match(line):
            layouts.append({})
        elif (column := COLUMN.fullmatch(line)) and layouts:
            layouts[-1][int(column[1])] = column[2]
        elif line.strip() and not line.startswith("#"):
            rows.append(_row(line, number, layouts[turn % len(layouts)] if layouts else {}))
            sessions.append(str(session))
            turn += 1
    name = free_name("session", {name for row in rows for name in row})
    told = f"These are Ibex results: comments name the columns, and the column {name!r} numbers the submissions."
    records = [row | {name: session} for row, session in zip(rows, sessions, strict=True)]
    return from_records(records, [Note(told, earlier=True)])


def _row(line: str, number: int, names: dict[int, str]) -> dict[str, str]:
    cells = line.split(",")
    if len(cells) > len(names) and '"' in line:
        try:
            cells = next(csv.reader([line]))
        except csv.Error as error:
            raise InputError(f"Line {number} cannot be split into cells ({error}).") from None
    row, seen = {}, Counter[str]()
    for place, cell in enumerate(cells, 1):
        if place in names:
            seen[name := names[place]] += 1
            row[name if seen[name] == 1 else f"{name} ({seen[name]})"] = cell.strip().replace("%2C", ",")
        elif row and list(row)[-1] == "Comments":  # free text, which may hold commas
            row["Comments"] += f",{cell}"
        elif cell.strip():
            raise InputError(
                f"Line {number} has more cells than the comments above it name, so values may have slipped. "
                "Remove the comma from its text, or download the results again."
            )
    return row
