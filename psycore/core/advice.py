"""What `suggest` hands back: every default of a model, and what the table cannot settle."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from psycore.core.results import Caution

Given = Mapping[str, object]  # keyword arguments of `suggest`, as plain JSON values


@dataclass(frozen=True)
class Answer:
    text: str
    given: Given = field(default_factory=dict)  # what this answer adds to the arguments of `suggest`
    steps: tuple[Given, ...] = ()  # cleaning that it calls for, as `prepare` takes it
    ask: Callable[[], "Advice"] | None = field(default=None, repr=False, compare=False)  # set by `suggest`

    @property
    def advice(self) -> "Advice":
        """The advice once this answer is given."""
        assert self.ask, "only `psycore.suggest` hands out answers"
        return self.ask()


@dataclass(frozen=True)
class Question:
    """Asked only where the answer changes the result."""

    code: str
    text: str
    answers: tuple[Answer, ...]


@dataclass(frozen=True, kw_only=True)
class Advice:
    choices: dict[str, object]  # keyword arguments of the model's fit_*
    roles: dict[str, object]  # each argument of `suggest` that a picker shows, as given or as guessed
    steps: tuple[Given, ...] = ()  # of the answers given so far: `choices` are for the table after them
    questions: tuple[Question, ...] = ()  # while one is open, a page shows no result
    reasons: tuple[str, ...] = ()  # why each choice that is not obvious was made, a sentence each
    cautions: tuple[Caution, ...] = ()  # what is odd about the columns that the model reads
