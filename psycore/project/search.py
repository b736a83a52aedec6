"""How an exported script finds its data again."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from psycore.core.advice import Given
from psycore.core.errors import InputError
from psycore.present import words
from psycore.project.analysis import sort_files
from psycore.tables.prepare import GivenSteps, read_steps
from psycore.tables.read import Table, read_table
from psycore.tables.reading.files import base_name, collect
from psycore.tables.steps import Join
from psycore.tables.steps.base import Tables
from psycore.tables.steps.join import read_joined

MOST_FOLDERS = 2000  # that are searched, nearest first


def read_inputs(
    files: Sequence[str],
    read: Given,
    steps: GivenSteps,
    paths: Sequence[str] = (),
    near: str | os.PathLike[str] = ".",
) -> tuple[Table, Tables]:
    """The table of trials, and those that `steps` join.

    Each is taken from `paths`, which may be files, folders or ZIPs. What they do not hold is looked for by its name
    in the folder `near`, the working folder, and the folders and ZIPs within them.
    """
    joins = [step for step in read_steps(steps) if isinstance(step, Join)]
    names, folders = {step.file_name for step in joins}, [Path(near), Path()]
    beside = names - set(map(base_name, files))
    given = collect(paths)[0] if paths else []
    at_hand = {base_name(file.name): file.content for file in given}
    trials = sort_files(paths, beside).trials if at_hand.keys() - beside else list(_find(files, folders).items())
    at_hand |= {base_name(name): content for name, content in trials}
    at_hand |= _find(sorted(names - at_hand.keys()), folders)
    return read_table(trials, **read), read_joined(joins, at_hand)


def _find(names: Sequence[str], folders: list[Path]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    wanted = set(map(base_name, names))
    for path in _nearest_first(folders) if names else ():
        if path.name in wanted or path.suffix.lower() == ".zip":
            with suppress(InputError):  # such as a ZIP of something else
                for file in collect(path)[0]:
                    whole = path.as_posix() if path.name in wanted else file.name
                    found = {name: file.content for name in names if _same_ending(name, whole)} | found
        if len(found) == len(names):
            break
    if missing := [name for name in names if name not in found]:
        raise InputError(
            f"{words.listing(missing)} could not be found in or under {folders[0].absolute()}. "
            "Put the files or their ZIP there, or give their paths as arguments."
        )
    return found


def _nearest_first(folders: list[Path]) -> Iterator[Path]:
    queue = list(dict.fromkeys(folder.absolute() for folder in folders))
    for folder in queue:
        with suppress(OSError):
            inside = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
            queue += [path for path in inside if path.is_dir()][: max(MOST_FOLDERS - len(queue), 0)]
            yield from (path for path in inside if path.is_file())


def _same_ending(one: str, other: str) -> bool:
    pairs = zip(reversed(PurePosixPath(one).parts), reversed(PurePosixPath(other).parts), strict=False)
    return all(a == b for a, b in pairs)
