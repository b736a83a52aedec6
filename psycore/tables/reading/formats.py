"""One file's bytes as a sheet, whatever its format. The content decides, because extensions are often wrong."""

import codecs
import re
from pathlib import PurePosixPath

from psycore.core.errors import InputError
from psycore.tables.reading import frames, programs, workbook
from psycore.tables.reading.delimited import read_delimited
from psycore.tables.reading.encoding import detected
from psycore.tables.reading.files import File
from psycore.tables.reading.programs import Reader, closed
from psycore.tables.reading.records import read_json
from psycore.tables.reading.sheet import REMEDY, Note, ReadOptions, Sheet

BINARY: dict[bytes, tuple[str, Reader]] = {  # by a pattern for the first bytes
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": ("a workbook", workbook.read),
    rb"PAR1": ("a Parquet file", frames.read_parquet),
    **programs.BINARY,
}
NOT_TABLES = {b"%PDF": "a PDF", b"\x89PNG": "a picture", b"\xff\xd8\xff": "a picture", b"{\\rtf": "a document"}
JSON = re.compile(r'\[\s*[\[{\]]|\{\s*["}]|[^\n\t,;]*\n\s*\[\{"')  # a line such as "Consent given" may come first
HEAD = 4000  # bytes that tell one layout from another


def read_sheet(file: File, options: ReadOptions) -> Sheet:
    content = file.content
    closed.refuse(PurePosixPath(file.name).suffix.lower(), content)
    for start, (kind, read) in BINARY.items():
        if re.match(start, content, re.DOTALL):
            return _guarded(read, kind, content, options)
    if kind := next((kind for start, kind in NOT_TABLES.items() if content.startswith(start)), ""):
        raise InputError(f"It is {kind}, not a table. {REMEDY}")
    encoding = options.encoding or detected(content)
    try:
        as_utf8 = codecs.lookup(encoding).name in ("ascii", "utf-8")
        text = content if as_utf8 else content.decode(encoding).encode()
        sheet = _read_text(text.removeprefix(codecs.BOM_UTF8), options)
    except UnicodeError:
        raise InputError(f"It is binary, or text that is not {encoding}. If it is text, choose its encoding.") from None
    if not (as_utf8 or options.encoding or encoding == "utf-8-sig" or text.isascii()):
        sheet.notes.append(Note(f"The text is read as {encoding}.", "encoding"))
    return sheet


def _read_text(text: bytes, options: ReadOptions) -> Sheet:
    """`text` is UTF-8, which Arrow reads as it is."""
    head = text[:HEAD].decode(errors="ignore").lstrip()
    if len(re.findall(r"[\0-\x08\x0e-\x1a]", head)) > 2 + len(head) / 50:
        raise InputError(f"It is binary, or text in another encoding, and not a table. {REMEDY}")
    if re.match(r"<(!doctype|html|\?xml|table)", head, re.IGNORECASE):
        raise InputError(f"It is a web page or XML, not a table. {REMEDY}")
    if JSON.match(head):
        return read_json(text.decode(), options)
    if options.header_row is None and (read := programs.text_reader(head)):
        return read(text, options)
    sheet = read_delimited(text, options)
    if len(sheet.columns) == 1 and not re.search(r"^\W*[\d.,]+\W*$", head, re.MULTILINE) and " " in head.strip():
        raise InputError(f"It is running text, not a table. {REMEDY}")
    return sheet


def _guarded(read: Reader, kind: str, content: bytes, options: ReadOptions) -> Sheet:
    try:
        return read(content, options)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # each library has its own errors for a damaged file; Rust's panic is no Exception
        raise InputError(f"It looks like {kind}, but is damaged, locked or not a table ({error}). {REMEDY}") from None
