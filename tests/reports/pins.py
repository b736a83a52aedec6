"""A report as text, compared with the text that was last read and accepted.

After a change of wording or of a default, run with REPIN=1 and read the diff: each sentence must be true of its design.
"""

import os
from pathlib import Path

PINNED = Path(__file__).with_name("pinned")


def assert_pinned(name, fit):
    report = fit.report()
    cards = [f"{card.name}: {card.value:.3g} [{card.lower:.3g}, {card.upper:.3g}]" for card in report.headlines]
    text = "\n\n".join([repr(fit), "\n".join(cards), report.paragraph]) + "\n"
    path = PINNED / f"{name}.txt"
    if os.environ.get("REPIN"):
        path.write_text(text, encoding="utf-8")
    assert text.split() == path.read_text(encoding="utf-8").split()
