"""Layouts and formats that one program alone writes, a module each, and the signs by which they are known."""

from collections.abc import Callable

from psycore.tables.reading.programs import eprime, ibex, matlab, presentation, r, readstat
from psycore.tables.reading.sheet import ReadOptions, Sheet

Reader = Callable[[bytes, ReadOptions], Sheet]
BINARY: dict[bytes, tuple[str, Reader]] = {  # by a pattern for the first bytes
    rb"\$FL[23]": ("an SPSS file", readstat.reader("sav")),
    rb".{0,200}SPSS PORT FILE|.{440,490}SPSSPORT": ("an SPSS portable file", readstat.reader("por")),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("a Stata file", readstat.reader("dta")),
    rb"\x00{12}\xc2\xea\x81\x60": ("a SAS file", readstat.reader("sas7bdat")),
    rb"HEADER RECORD\*{7}LIB": ("a SAS transport file", readstat.reader("xport")),
    rb"MATLAB \d\.\d MAT-file": ("a MATLAB file", matlab.read),
    rb"RD[XA][23]\r?\n|X\n\x00\x00\x00[\x02\x03]|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}": ("an R file", r.read),
}
TEXT: dict[Callable[[str], bool], Reader] = {  # by a test of the first lines; the reader takes UTF-8
    eprime.is_log: eprime.read_log,
    eprime.is_export: eprime.read_export,
    presentation.is_log: presentation.read_log,
    ibex.is_results: ibex.read_results,
}


def text_reader(head: str) -> Reader | None:
    return next((read for is_its_own, read in TEXT.items() if is_its_own(head)), None)


def header_row(head: str) -> int | None:
    """Of a table that a program exported, also after it has been saved as a workbook."""
    return eprime.header_row(head)
