"""Whether one label is one person is a fact about the data, so a project is asked only once."""

from contextlib import suppress

from psycore.core.advice import Given
from psycore.core.errors import InputError
from psycore.project.bench import Bench
from psycore.project.edits import choose
from psycore.project.value import NamedAnalysis

ANSWER = "numbered_within"


def answered_in(bench: Bench, analysis: NamedAnalysis) -> NamedAnalysis | None:
    """The first of the earlier analyses that settled this one's doubt, if they all agree."""
    analyses = bench.project.analyses
    place = next((index for index, each in enumerate(analyses) if each.id == analysis.id), None)
    # One from an older document has the choice without anyone having been asked.
    earlier = [each for each in analyses[:place] if ANSWER in each.given and not each.origin]
    if not earlier or not (doubt := _doubt(bench, analysis, {})):
        return None
    same = [each for each in earlier if _doubt(bench, each, choose(each, {}, [ANSWER]).given) == doubt]
    return same[0] if same and all(each.given[ANSWER] == same[0].given[ANSWER] for each in same) else None


def with_answer(bench: Bench, blank: NamedAnalysis) -> NamedAnalysis:
    source = answered_in(bench, blank)
    return choose(blank, {ANSWER: source.given[ANSWER]}) if source else blank


def _doubt(bench: Bench, analysis: NamedAnalysis, given: Given) -> tuple[object, object] | None:
    """The participant's column, and those within which its labels may start afresh."""
    with suppress(InputError):
        roles = bench.advice(analysis, given).roles
        if roles.get(ANSWER):
            return roles["participant"], roles[ANSWER]
    return None
