"""Numbers and labels as they are written in sentences. `printed` writes tables."""

import math
import re
from collections.abc import Callable, Iterable

import numpy as np

Writer = Callable[[float, float], str]  # of a value, and the uncertainty that its digits must resolve
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def label(value: object) -> str:
    """One spelling for a level, whichever dtype holds it: 3, 3.0 and "3" are all "3"."""
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return str(value)


def number(value: float, within: float = math.nan) -> str:
    """Three significant digits; more to resolve an uncertainty of `within`, and fewer where it swamps them."""
    if math.isnan(value):
        return "—"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    digits = 3
    if 0 < within < math.inf:
        resolved = magnitude - math.floor(math.log10(within)) + 1  # digits, down to the uncertainty's first
        digits = min(max(digits, resolved), resolved + 2, 12)
        if digits < 1:
            return "0"
    text = f"{value:,.{max(digits - 1 - magnitude, 0)}f}" if -5 <= magnitude < 12 else f"{value:.{digits - 1}e}"
    return text.replace("-", "−")


def as_typed(value: float) -> str:
    """A number that the user chose, as they would write it: 0.5, −2."""
    return f"{value:g}".replace("-", "−")


def share(value: float, within: float = math.nan) -> str:
    """What cannot pass 1, such as r, R², ICC or η², has no leading zero in APA style: .432, −.050."""
    if not math.isfinite(value):
        return number(value)
    return re.sub(r"^(−?)0\.", r"\1.", f"{value:z.3f}".replace("-", "−"))


def percent(value: float, within: float = math.nan) -> str:
    """0.125 is 12.5%."""
    return f"{100 * value:z.1f}%".replace("-", "−") if math.isfinite(value) else number(value)


def bayes_factor(value: float) -> str:
    """0.214, 12.4, 3.20 × 10⁸."""
    if not 0 < value < math.inf or 1e-3 <= value < 1e4:
        return number(float(f"{value:.3g}"))
    digits, power = f"{value:.2e}".split("e")
    return f"{digits} × 10{str(int(power)).translate(SUPERSCRIPTS)}"


def degrees(df: float) -> str:
    """Degrees of freedom: 14, 14.3."""
    return f"{df:.1f}".removesuffix(".0") if math.isfinite(df) else number(df)


def interval(lower: float, upper: float, write: Writer = number) -> str:
    if math.isnan(lower) and math.isnan(upper):
        return "—"
    return f"[{write(lower, (upper - lower) / 4)}, {write(upper, (upper - lower) / 4)}]"


def estimate(value: float, lower: float, upper: float, write: Writer = number, unit: str = "") -> str:
    """As APA writes it: 34.1 ms, 95% CI [20.4, 47.8]."""
    amount = f"{write(value, (upper - lower) / 4)} {unit}".rstrip()
    return f"{amount}, 95% CI {interval(lower, upper, write)}"


def p_value(p: float) -> str:
    """As APA writes it: p = .032, p < .001."""
    if math.isnan(p):
        return "p = —"
    if p < 0.001:
        return "p < .001"
    return "p > .999" if p > 0.999 else f"p = {p:.3f}".replace("0.", ".")


def test(name: str, df: Iterable[float], statistic: float, p: float) -> str:
    """As APA writes it: F(2, 14.3) = 5.20, p = .020. An infinite df is left out."""
    finite = ", ".join(degrees(each) for each in df if math.isfinite(each))
    return f"{name}{f'({finite})' if finite else ''} = {statistic:z.2f}, {p_value(p)}".replace("-", "−")


def shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listing(items: Iterable[object], most: int = 6, last: str = "and") -> str:
    """a, b and c; a long list ends with how many more there are."""
    names = [label(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def one(noun: str) -> str:
    """With its article: a gamma model, an ordinal model, a one-sample t test, an 8 × 2 ANOVA."""
    vowel = re.match(r"(?i)(?!one\b|uni|us[aeu]|eu)[aeiou]|8|1[18]\b", noun)
    return f"{'an' if vowel else 'a'} {noun}"
