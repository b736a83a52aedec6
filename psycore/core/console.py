"""Printing where the output is not UTF-8, as when Windows sends it to a file or a pipe."""

import codecs
import io
import sys
import unicodedata

SPELL_OUT = "psycore-spell-out"  # the name of an error handler for `str.encode`
SIGNS = {
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("‘’′", "'"),
    **dict.fromkeys("“”″", '"'),
    **{"×": "x", "·": "*", "⁄": "/", "±": "+/-", "≤": "<=", "≥": ">=", "≈": "~", "→": "->"},
    **{"∞": "inf", "√": "sqrt", "°": "deg", "λ": "lambda"},
}


def spelled(character: str) -> str:
    """In ASCII: − is -, χ² is chi2 and é is e. What has no such spelling is written as its code, so nothing is lost."""
    if character.isascii() or character in SIGNS:
        return SIGNS.get(character, character)
    if (parts := unicodedata.normalize("NFKD", character)) != character:
        return "".join(spelled(part) for part in parts if not unicodedata.combining(part))
    match unicodedata.name(character, "").split():
        case ["GREEK", case, "LETTER", name]:
            return name.lower() if case == "SMALL" else name.title()
    return character.encode("ascii", "backslashreplace").decode()


def print_anything() -> None:
    """Where `print` would raise an error for a character, it spells it out. All other output stays as it was."""
    output = sys.stdout
    if not isinstance(output, io.TextIOWrapper) or codecs.lookup(output.encoding).name.startswith("utf"):
        return
    if output.errors in ("strict", "surrogateescape"):  # Python's defaults; any other is the user's choice
        output.reconfigure(errors=SPELL_OUT)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(spelled, error.object[error.start : error.end])), error.end


codecs.register_error(SPELL_OUT, _spell_out)
