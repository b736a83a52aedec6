"""Any text as LaTeX that pdflatex compiles without a package, and in which it stays text."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from psycore.export import layout
from psycore.present.italics import Run

SIGNS = {sign: "\\" + sign for sign in "&%$#_{}"} | {sign: f"${sign}$" for sign in "<>|"}
SIGNS |= {"[": "{[}", "*": "{*}", "!": "{!}", "?": "{?}"}  # which would join what stands beside them
SIGNS |= {"\\": r"\textbackslash{}", "~": r"$\sim$", "^": r"\textasciicircum{}", '"': r"\texttt{\char34}"}
SIGNS |= {"`": r"\texttt{\char18}", "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}", "„": "{,,}", "…": r"\dots{}"}
SIGNS |= {"—": "{---}", "–": "{--}", "−": "$-$", "°": r"$^\circ$", "′": "$'$", "″": "$''$", "µ": r"$\mu$"}
SIGNS |= {"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}"}
SIGNS |= {"ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "£": r"\pounds{}", "€": r"\texteuro{}", "§": r"\S{}"}
MATHS = {"×": "times", "±": "pm", "÷": "div", "·": "cdot", "∞": "infty", "√": "surd", "•": "bullet"}
MATHS |= {"≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "→": "to", "←": "leftarrow", "↔": "leftrightarrow"}
MATHS |= {"↑": "uparrow", "↓": "downarrow", "ε": "varepsilon", "ς": "varsigma", "λ": "lambda", "Λ": "Lambda"}
MATHS |= {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδζηθικμνξπρστυφχψω"}
MATHS |= {letter: unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΥΦΨΩ"}
SIGNS |= {sign: f"$\\{name}$" for sign, name in MATHS.items()}
SIGNS |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))  # Greek that has no glyphs of its own
COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
ACCENTS = dict(zip(COMBINING, "`'^~=u.\"rHvc", strict=True))
SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}
UNKNOWN = r"\psycorechar"  # which the template defines
FACES = {"upright": "{}", "italic": r"\textit{{{}}}", "subscript": r"\textsubscript{{{}}}"}


def escaped(text: str) -> str:
    """Letters that stand twice are kept apart, or -- would become a dash."""
    return "{}".join("".join(map(_letter, piece)) for piece in re.split(r"(?<=-)(?=-)|(?<=')(?=')", _tidied(text)))


def marked(runs: Iterable[Run], room: float = float("inf")) -> str:
    """A word that is wider than `room` ems may break between any two letters."""

    def word(text: str) -> str:
        if ems(text) <= room:
            return escaped(text)
        return "".join(_letter(each) + (r"\allowbreak{}" if each in ":_/-" else r"\penalty900{}") for each in text)

    return "".join(FACES[face].format(" ".join(map(word, _tidied(text).split(" ")))) for text, face in runs)


def ems(text: str) -> float:
    """A character that the fonts lack takes the room of its number."""
    return layout.ems("".join(f"[U+{ord(each):04X}]" if UNKNOWN in _letter(each) else each for each in _tidied(text)))


def _tidied(text: str) -> str:
    return re.sub(r"\s", " ", unicodedata.normalize("NFC", text))


@cache
def _letter(letter: str) -> str:
    if letter in SIGNS:
        return SIGNS[letter]
    if unicodedata.category(letter) in ("Cc", "Cf", "Cs"):  # controls, which nobody sees
        return ""
    if letter.isascii():
        return letter
    form, base = unicodedata.decomposition(letter).partition(" ")[0], unicodedata.normalize("NFKD", letter)
    if form in SCRIPTS:
        return f"\\{SCRIPTS[form]}{{{escaped(base)}}}"
    if len(base) == 2 and base[0].isascii() and base[0].isalpha() and base[1] in ACCENTS:
        return f"\\{ACCENTS[base[1]]}{{{base[0]}}}"
    return f"{UNKNOWN}{{{letter}}}{{{ord(letter):04X}}}"
