"""What every model's `suggest` starts from: who answered, what they were shown, and what is odd about the table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd
from msgspec import UNSET, UnsetType

from psycore.core.advice import Advice, Answer, Given, Question
from psycore.core.choices import Choices, fields_for, plain, validated
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.models.common.numbering import doubtful_columns, same_person_question
from psycore.present import words
from psycore.tables import columns
from psycore.tables.grouping import Groupings
from psycore.tables.health import Flaw, find_problems
from psycore.tables.hints import hinted
from psycore.tables.items import find_items
from psycore.tables.offers import find_unwanted
from psycore.tables.participants import find_participant
from psycore.tables.roles import Roles


class PeopleGiven(Choices, frozen=True, kw_only=True):
    """The arguments that every `suggest` takes. One that is left out is guessed."""

    participant: str | UnsetType | None = UNSET  # None: the rows are not grouped by person
    items: tuple[str, ...] | UnsetType = UNSET
    numbered_within: tuple[str, ...] | UnsetType = UNSET  # empty: one label is one person throughout
    accepted: tuple[str, ...] = ()  # the codes of problems about which the user said "leave it"


PEOPLE_KEYS = PeopleGiven.__struct_fields__


@dataclass(frozen=True, kw_only=True)
class People:
    participant: str | None
    numbered_within: tuple[str, ...]  # while the question is open, the guess that they are different people
    items: tuple[str, ...]
    count: int  # of people
    repeated: bool  # whether people have several rows each
    accepted: tuple[str, ...]
    given: Given
    questions: tuple[Question, ...]
    reasons: tuple[str, ...]
    table: Groupings

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that together name one person."""
        return (*self.numbered_within, self.participant) if self.participant else ()

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """The columns of each grouping whose rows go together: the people, then the items."""
        items: list[tuple[str, ...]] = [(item,) for item in self.items]
        return [self.columns, *items] if self.repeated else items

    @property
    def describing(self) -> list[str]:
        """The columns of labels that name the people or describe them, and so are no trial's outcome."""
        own = [column.name for column in self.table.labelled if self.repeated and self.between(column.name)]
        return [*self.columns, *own]

    def between(self, name: str) -> bool:
        """Whether a column is constant within each person."""
        return bool(self.participant) and self.table.crossing(self.columns).determines(self.table[name])

    def advice(
        self,
        data: pd.DataFrame,
        read: Iterable[str],
        *,
        choices: dict[str, object],
        roles: dict[str, object],
        questions: Sequence[Question] = (),
        reasons: Sequence[str] = (),
        cautions: Sequence[Caution] = (),
    ) -> Advice:
        """A model's advice, with what was found about the people and about the columns that it will `read`."""
        roles_read = Roles(data, [*read, *self.columns])
        found = [*self._unwanted(roles_read), *find_problems(roles_read, self.participant)]
        problems = [problem for problem in found if problem.code not in self.accepted]
        if choices.keys() <= self.given.keys():  # a saved analysis has settled everything, so it is only cautioned
            problems = [problem._replace(question="") for problem in problems]
        # A copied or aborted file comes first: once it is dropped, its participant's label may be unique again.
        asked = [self._question(problem) for problem in problems if problem.question] or self.questions
        mild = [Caution(problem.code, problem.text) for problem in problems if not problem.question]
        people = {"participant": self.participant, "numbered_within": list(self.numbered_within)}
        return Advice(
            choices=choices,
            roles=people | roles,
            questions=(*asked, *questions),
            reasons=tuple(dict.fromkeys([*self.reasons, *reasons])),
            cautions=(*mild, *cautions),
        )

    def _unwanted(self, read: Roles) -> Iterator[Flaw]:
        """Among the rows that would be analysed. A column that the model reads is a condition, whatever it holds."""
        rows = self.table.data
        others = [name for name in rows.columns if isinstance(name, str) and name not in read.columns]
        for text, action, step in find_unwanted(rows[others]):
            yield Flaw(f"unwanted_rows:{step.reads()[0]}", text, action, step, "Should they be left out?")

    def _question(self, problem: Flaw) -> Question:
        mend = Answer(problem.remedy, steps=(plain(problem.step),))
        leave = Answer("Leave it as it is", {"accepted": [*self.accepted, problem.code]})
        return Question(problem.code, f"{problem.text} {problem.question}", (mend, leave))


def find_people(data: pd.DataFrame, outcome: str | pd.Series | None, design: Iterable[str], given: Given) -> People:
    """`design`: the predictors, stimulus and conditions, as far as known. Of `given`, only PEOPLE_KEYS are read."""
    known = validated(fields_for(PeopleGiven, given), PeopleGiven, "these roles")
    design = list(design)
    named = [known.participant, *(known.items or ()), *(known.numbered_within or ()), *design]
    columns.select(data, [name for name in [outcome, *named] if isinstance(name, str)])
    if len(data) == 0:
        raise InputError("The table has no rows. Check the file, and any step that removes rows.")
    table = Groupings(data, data[outcome] if isinstance(outcome, str) else outcome, design)

    participant = find_participant(table, known.items or ()) if known.participant is UNSET else known.participant
    within, questions, reasons = list(known.numbered_within or ()) if participant else [], [], []
    if participant and known.numbered_within is UNSET and (within := doubtful_columns(table, participant)):
        questions.append(same_person_question(table, participant, within))
    people = table.crossing([participant, *within]) if participant else None
    if participant and known.participant is UNSET and not hinted(participant, "participant"):
        reasons.append(f"{participant!r} is taken to name the participants, from how its rows go together.")
    return People(
        participant=participant,
        numbered_within=tuple(within),
        items=tuple(find_items(table, people)) if known.items is UNSET else known.items,
        count=people.count if people else 0,
        repeated=bool(people and people.repeats),
        accepted=known.accepted,
        given=given,
        questions=tuple(questions),
        reasons=tuple(reasons),
        table=table,
    )


def person_labels(frame: pd.DataFrame, participant: str, numbered_within: Sequence[str]) -> pd.Series:
    """One label for each person, such as "Exp1:3", of a frame without gaps in these columns."""
    if not numbered_within:
        return frame[participant]
    codes, levels = columns.combinations(columns.select(frame, [*numbered_within, participant]))
    labels = [":".join(map(words.label, level)) for level in levels]
    return pd.Series(pd.Categorical.from_codes(codes, labels), frame.index, name=participant)
