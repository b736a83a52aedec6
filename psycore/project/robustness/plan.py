"""Which variants are fitted: every combination of the options that are switched on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from psycore.core.choices import plain
from psycore.core.errors import InputError
from psycore.models.common.forks import Fork, Forking, Option, Target, Trials, Variant
from psycore.models.registry import MODELS
from psycore.present import words
from psycore.project.analysis import Study
from psycore.project.robustness.rows import row_forks
from psycore.tables.prepare import prepare

MOST_VARIANTS = 1000  # as many as a page's table lists
Vary = Mapping[str, Iterable[str]]  # for some forks' keys, the options to try besides the user's own


class Path(NamedTuple):
    variant: Variant
    picks: tuple[str | None, ...]  # for each fork the name of its option, or None where it does not arise


class ForkPlan(NamedTuple):
    target: Target
    forks: list[Fork]  # with only the options that are tried, and at least two
    paths: list[Path]  # the user's own first


@dataclass(frozen=True)
class Garden:
    """All the ways in which a study could have gone."""

    study: Study
    _forks: dict[str, list[Fork]] = field(default_factory=dict, init=False)  # by finding

    @cached_property
    def forking(self) -> Forking:
        self.study.fit.require_converged("a check of robustness")
        return MODELS[self.study.analysis.model].forking

    @cached_property
    def data(self) -> pd.DataFrame:
        return prepare(self.study.inputs.table.data, self.study.analysis.steps, self.study.inputs.tables)

    @cached_property
    def trials(self) -> Trials:
        return self.forking.trials(self.study.fit, self.data)

    @cached_property
    def targets(self) -> dict[str, Target]:
        """The findings that the user's own fit answers, the main one first."""
        found = {}
        for target in self.forking.targets(self.study.fit):
            try:
                own = self.forking.answer(self.study.fit, target)
            except InputError:
                continue
            if pd.notna(own.estimate if target.null is None else own.p) or pd.notna(own.lower):
                found[target.about] = target
        if not found:
            raise InputError("This fit has no finding with an estimate or a test, so there is nothing to check.")
        return found

    def target(self, about: str | None = None) -> Target:
        if about is not None and about.removeprefix("ranks: ") not in self.targets:
            known = words.listing(map(repr, self.targets), 12, "or")
            raise InputError(f"There is no finding {about!r} that can be checked. Choose {known}.")
        return self.targets[about.removeprefix("ranks: ")] if about else next(iter(self.targets.values()))

    @cached_property
    def _of_rows(self) -> list[Fork]:
        return row_forks(self.study, self.trials, self.data)

    def forks(self, target: Target) -> list[Fork]:
        """With every option on offer."""
        if target.about not in self._forks:
            self._forks[target.about] = [*self._of_rows, *self.forking.forks(self.study.fit, target, self.data)]
        return self._forks[target.about]

    def own(self, target: Target) -> Variant:
        return self.plan(target, dict.fromkeys((fork.key for fork in self.forks(target)), ())).paths[0].variant

    def plan(self, target: Target, vary: Vary, strict: bool = True) -> ForkPlan:
        """Unless `strict`, what `vary` names and this finding lacks is passed over."""
        offered, analysis = self.forks(target), self.study.analysis
        if strict and (unknown := set(vary) - {fork.key for fork in offered}):
            known = words.listing((repr(fork.key) for fork in offered), 12, "or")
            raise InputError(f"This finding has no choice {min(unknown)!r} to vary. Choose {known}.")
        forks = [fork._replace(options=_tried(fork, vary.get(fork.key), strict)) for fork in offered]
        paths = [Path(Variant(analysis.model, plain(analysis.spec), analysis.steps), ())]
        for fork in forks:
            paths = [branch for path in paths for branch in _branches(path, fork, analysis.model)]
            if len(paths) > MOST_VARIANTS:
                raise InputError(f"That makes more than {MOST_VARIANTS:,} variants. Switch some options off.")
        varied = [place for place in range(len(forks)) if len({path.picks[place] for path in paths} - {None}) > 1]
        paths = [path._replace(picks=tuple(path.picks[place] for place in varied)) for path in paths]
        return ForkPlan(target, [forks[place] for place in varied], paths)


def _tried(fork: Fork, names: Iterable[str] | None, strict: bool) -> tuple[Option, ...]:
    own, *others = fork.options
    if names is None:
        return (own, *(option for option in others if option.usual))
    known = {option.name: option for option in fork.options}
    chosen = {own.name: own}
    for name in map(str, [names] if isinstance(names, str) else names):
        if option := known.get(name) or (fork.typed and fork.typed(name)):
            chosen.setdefault(option.name, option)
        elif strict:
            listed = words.listing(map(repr, known), 12, "or")
            raise InputError(f"{fork.title} has no option {name!r}. Choose {listed}.")
    return tuple(chosen.values())


def _branches(path: Path, fork: Fork, model: str) -> list[Path]:
    """Once another model has taken over, the choices of this one no longer arise."""
    if path.variant.model != model or not fork.applies(path.variant):
        return [path._replace(picks=(*path.picks, None))]
    return [Path(option.change(path.variant), (*path.picks, option.name)) for option in fork.options]
