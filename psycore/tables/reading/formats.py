"""One file's bytes as a sheet, whatever its format. The content decides, because extensions are often wrong."""

import io
import json
import re
import zipfile
from typing import Any

import charset_normalizer
import pandas as pd
import pyarrow as pa

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.reading.body import finish
from psycore.tables.reading.delimited import read_delimited
from psycore.tables.reading.layout import HEAD, find_start
from psycore.tables.reading.sheet import MOST_BYTES, Note, ReadOptions, Sheet, check_size

NOT_TABLES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"MATLAB": "a MATLAB file",
    b"\x1f\x8b": "a compressed file",
    b"{\\rtf": "a document",
}
REMEDY = "Export the trials as CSV, Excel, SPSS, JSON or Parquet."


def read_sheet(content: bytes, options: ReadOptions) -> Sheet:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _guarded(_workbook, "a workbook", content, options)
    if content.startswith((b"$FL2", b"$FL3")):
        return _guarded(_spss_apart, "an SPSS file", content, options)
    if content.startswith(b"PAR1"):
        return _guarded(_parquet, "a Parquet file", content, options)
    if kind := next((kind for start, kind in NOT_TABLES.items() if content.startswith(start)), ""):
        raise InputError(f"It is {kind}, not a table. {REMEDY}")
    encodings: list[str] = [options.encoding] if options.encoding else ["utf_8", "utf_16", "cp1252"]
    matches = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1)
    # Bytes are never valid UTF-8 by chance, though in a short file another reading may rank higher.
    decoded = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    text = "" if decoded is None else str(decoded).removeprefix("\ufeff")
    head = text[:4000].lstrip()
    if decoded is None or len(re.findall(r"[\0-\x08\x0e-\x1a]", head)) > 2 + len(head) / 50:
        raise InputError(f"It is binary, or text in another encoding, and not a table. {REMEDY}")
    if re.match(r"<(!doctype|html|\?xml|table)", head, re.IGNORECASE):
        raise InputError(f"It is a web page or XML, not a table. {REMEDY}")
    sheet = _json(text) if re.match(r'\[\s*[\[{\]]|\{\s*["}]', head) else read_delimited(text, options)
    if len(sheet.columns) == 1 and not re.search(r"^\W*[\d.,]+\W*$", head, re.MULTILINE) and " " in head.strip():
        raise InputError(f"It is running text, not a table. {REMEDY}")
    if not text.isascii() and decoded.encoding != "utf_8":
        sheet.notes.append(Note(f"The text is read as {decoded.encoding}.", "encoding"))
    return sheet


def _guarded(read: Any, kind: str, content: bytes, options: ReadOptions) -> Sheet:
    try:
        return read(content, options)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # each library has its own errors for a damaged file; Rust's panic is no Exception
        raise InputError(f"It looks like {kind}, but is damaged, locked or not a table ({error}). {REMEDY}") from None


def _workbook(content: bytes, options: ReadOptions) -> Sheet:
    from python_calamine import CalamineWorkbook

    if (
        content.startswith(b"PK")
        and sum(info.file_size for info in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MOST_BYTES
    ):
        raise InputError(f"It unpacks to more than the limit of {MOST_BYTES // 10**6:,} MB. Save it as CSV.")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = book.sheet_names
    if options.sheet not in (None, *names):
        raise InputError(f"It has no sheet {options.sheet!r}. Its sheets are {words.listing(names)}.")
    # A cover sheet is smaller than the data.
    page = max(
        (book.get_sheet_by_name(name, load_merged_cells=False) for name in names if options.sheet in (None, name)),
        key=lambda s: s.height * s.width,
    )
    check_size(page.total_height + 1, page.total_width + 1)
    rows = [[_text(cell) for cell in row] for row in page.to_python(skip_empty_area=False)]
    start = find_start(rows[:HEAD], options)
    sheet = finish([pa.array(column, pa.string()) for column in zip(*rows[start.first :], strict=True)], start, options)
    sheet.sheet_names = names
    if len(names) > 1:
        sheet.notes.insert(0, Note(f"Read the sheet {page.name!r}, of {words.listing(names)}.", "sheet"))
    return sheet


def _spss_apart(content: bytes, options: ReadOptions) -> Sheet:
    """In another process: a damaged file can crash ReadStat, which would end the app and lose everyone's work."""
    import loky  # unlike multiprocessing, it does not run the user's script again

    worker = loky.get_reusable_executor(1, env={"PYTHONSAFEPATH": "1"})  # imports nothing from the working folder
    try:
        return worker.submit(_spss, content, options).result()
    except loky.BrokenProcessPool:
        raise ValueError("reading it crashed") from None


def _spss(content: bytes, options: ReadOptions) -> Sheet:
    import pyreadstat

    about = pyreadstat.read_sav(io.BytesIO(content), metadataonly=True, user_missing=True)[1]
    check_size(about.number_rows or 0, about.number_columns or 0)
    frame, notes = pyreadstat.read_sav(io.BytesIO(content))[0], []
    if about.missing_ranges:
        notes.append(Note(f"Values declared as missing are gaps in {words.listing(about.missing_ranges)}."))
    for name, labels in about.variable_value_labels.items():
        # A rating with labels at its ends only is a number.
        if (
            name not in options.as_number
            and set(frame[name].dropna()) <= set(labels)
            and len(set(labels.values())) == len(labels)
        ):
            frame[name] = pd.Categorical(frame[name].map(labels), [labels[value] for value in sorted(labels)])
            notes.append(Note(f"Column {name!r} shows its value labels.", "as_number"))
    return _from_frame(frame, notes)


def _parquet(content: bytes, _: ReadOptions) -> Sheet:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    check_size(file.metadata.num_rows, file.metadata.num_columns)
    frame = file.read().to_pandas()
    return _from_frame(frame.reset_index() if any(frame.index.names) else frame, [])


def _json(text: str) -> Sheet:
    """A list of trials, an object that holds one, or several of these in a row."""
    decoder, records, place = json.JSONDecoder(), [], 0
    try:
        while more := re.compile(r"\S").search(text, place):
            value, place = decoder.raw_decode(text, more.start())
            if isinstance(value, dict) and (
                lists := [key for key, item in value.items() if _are_records(item) and item]
            ):
                shared = {key: item for key, item in value.items() if not isinstance(item, list)}
                value = [shared | record for record in max((value[key] for key in lists), key=len)]
            records += value if isinstance(value, list) else [value]
        if not _are_records(records):
            raise InputError(f"It is JSON, but not a list of trials, so it is not a table. {REMEDY}")
        check_size(len(records), len({key for record in records for key in record}))
        rows = [_flat(record) for record in records]
        names = dict.fromkeys(name for row in rows for name in row)
        check_size(len(rows), len(names))
        return Sheet(
            {name: pa.array([row.get(name, "") for row in rows], pa.string()) for name in names if name}, decimal="."
        )
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"It starts like JSON, but is damaged or cut short ({error}). Export it again.") from None


def _are_records(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    row: dict[str, str] = {}
    for key, value in record.items():
        row |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: _text(value)}
    return row


def _text(value: object) -> str:
    return "" if value is None else json.dumps(value) if isinstance(value, list) else words.label(value).strip()


def _from_frame(frame: pd.DataFrame, notes: list[Note]) -> Sheet:
    def cells(column: pd.Series) -> pa.Array:
        if pd.api.types.is_numeric_dtype(column):
            return pa.array(column, from_pandas=True).cast(pa.string()).fill_null("")
        return pa.array([_text(value) for value in column.astype(object).where(column.notna(), None)], pa.string())

    ordered = {str(name): column for name, column in frame.items() if isinstance(column.dtype, pd.CategoricalDtype)}
    orders = {name: [_text(level) for level in column.cat.categories] for name, column in ordered.items()}
    return Sheet({str(name): cells(column) for name, column in frame.items()}, notes, decimal=".", orders=orders)
