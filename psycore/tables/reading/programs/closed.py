"""Files that only their own program opens, each with the way to get the table out."""

import re

from psycore.core.errors import InputError

JASP = "It is a JASP project. In JASP, choose Export Data from the main menu, and load the CSV file."
JAMOVI = "It is a jamovi project. In jamovi, choose Export from the main menu, and load the CSV file."
EDAT = (
    "It is an E-Prime data file, which only E-DataAid opens. Load the .txt log of the same name, "
    "or in E-DataAid choose File, Export, and load that text file."
)
PSYDAT = "It is PsychoPy's .psydat file, which cannot be opened without running it. Load the .csv of the same name."
EDF = "It is a recording of an eye tracker or of EEG. Export a report with one row for each trial, and load that."
OCTAVE = "It is in Octave's own text format. In Octave, save it again with save('-v7', ...)."
BY_SUFFIX = {".jasp": JASP, ".omv": JAMOVI, ".psydat": PSYDAT, ".edf": EDF}
BY_MEMBER = {b"analyses.json": JASP, b"xdata.json": JAMOVI}  # of a ZIP; older JASP projects have both
DIRECTORY = 1 << 16  # a ZIP lists its members in its last bytes


def refuse(suffix: str, content: bytes) -> None:
    if suffix in BY_SUFFIX:
        raise InputError(BY_SUFFIX[suffix])
    if re.fullmatch(r"\.(edat|emrg)\d?", suffix):
        raise InputError(EDAT)
    if content.startswith(b"# Created by Octave"):
        raise InputError(OCTAVE)
    for member, message in BY_MEMBER.items():
        if content.startswith(b"PK\x03\x04") and member in content[-DIRECTORY:]:
            raise InputError(message)
