"""The choices behind a mixed model."""

from typing import Literal, Self

import pandas as pd
from msgspec.structs import replace

from psycore.core.choices import Levels, Spec
from psycore.core.errors import InputError
from psycore.formula.parser import columns_in, spelled
from psycore.formula.terms import Formula, read_formula
from psycore.mixed.engine.quadrature import MOST_POINTS
from psycore.mixed.families import FAMILIES
from psycore.mixed.families.base import Family
from psycore.present import words
from psycore.tables import columns


class MixedSpec(Spec, frozen=True, kw_only=True):
    formula: str
    family: str = "gaussian"
    link: str | None = None
    parameters: dict[str, str] = {}  # noqa: RUF012 (msgspec copies an empty default)
    method: Literal["reml", "ml"] = "reml"
    contrasts: Literal["treatment", "sum"] = "treatment"
    df: Literal["satterthwaite", "kenward-roger", "asymptotic"] = "satterthwaite"
    quadrature_points: int | None = None
    errors: Literal["model", "robust", "clustered"] = "model"  # the last two are for models without a bar
    cluster: str | None = None
    levels: Levels = {}  # noqa: RUF012

    @property
    def parsed(self) -> Formula:
        return read_formula(self.formula)

    @property
    def formulas(self) -> list[Formula]:
        return [self.parsed, *map(self.formula_of, self.parameters)]

    @property
    def exact(self) -> bool:
        """Whether this is the Gaussian model with one SD, whose likelihood needs no approximation."""
        return self.family == "gaussian" and not self.parameters

    @property
    def columns(self) -> tuple[str, ...]:
        read = [column for formula in self.formulas for column in formula.columns]
        return tuple(dict.fromkeys([*read, *([self.cluster] if self.cluster else [])]))

    def formula_of(self, parameter: str) -> Formula:
        """Of one of the family's further parameters. One that is not named is a constant."""
        text = self.parameters.get(parameter, "1").strip().removeprefix("~")
        outcome = ", ".join(map(spelled, self.parsed.outcome))
        try:
            return read_formula(f"cbind({outcome}) ~ {text}")
        except InputError as error:
            raise InputError(f"In the formula of {parameter}: {error}") from None

    def require_likelihood(self, wanted: str) -> None:
        """Counts with robust errors are not taken to scatter as their distribution does, so that would mislead."""
        if self.errors != "model" and not self.exact:
            raise InputError(
                f"{wanted} would ignore the extra variation that {self.errors} errors allow for. "
                "Choose the negative binomial or the beta-binomial, or add a random term."
            )

    def distribution(self) -> Family:
        if self.family not in FAMILIES:
            raise InputError(f"There is no family {self.family!r}. Choose {words.listing(FAMILIES, 20, 'or')}.")
        kind = FAMILIES[self.family]
        if self.link not in (None, *kind.links):
            raise InputError(f"The {self.family} family takes the link {' or '.join(kind.links)}, not {self.link!r}.")
        return kind(self.link or kind.links[0])

    def settled(self, family: Family, frame: pd.DataFrame) -> Self:
        """The choices as they are applied: defaults filled in, and what does not apply set to its one value."""
        errors = "clustered" if self.cluster and self.errors == "model" else self.errors
        mixed = any(formula.random for formula in self.formulas)
        self._check(family, errors, mixed)
        evaluated = (column for each in self.formulas for node in each.variables for column in columns_in(node))
        if_exact = self.method if mixed else "reml"  # without random effects, that is least squares
        return replace(
            self,
            link=family.link,
            method=if_exact if self.exact else "ml",
            df="satterthwaite" if self.df == "kenward-roger" and not (self.exact and mixed) else self.df,
            quadrature_points=self.quadrature_points if mixed and not self.exact else None,
            errors=errors,
            levels=columns.declared_levels(frame, dict.fromkeys(evaluated), self.levels),
        )

    def _check(self, family: Family, errors: str, mixed: bool) -> None:
        others = [parameter.name for parameter in family.parameters[1:]]
        if unknown := [name for name in self.parameters if name not in others]:
            known = f"It has {words.listing(others)}." if others else "Leave out `parameters`."
            raise InputError(f"The {family.name} family has no further parameter {unknown[0]!r}. {known}")
        if errors != "model" and (mixed or not (self.exact or len(family.parameters) == 1)):
            raise InputError(
                "Robust and clustered errors are for least squares, and for Poisson and binomial regression. "
                "Remove them, or the random terms."
            )
        if (errors == "clustered") != bool(self.cluster):
            raise InputError("Clustered errors, and only those, need `cluster`: the column that names the clusters.")
        if self.exact and mixed and self.df == "kenward-roger" and self.method == "ml":
            raise InputError("Kenward–Roger's method is defined for REML. Choose REML, or Satterthwaite's method.")
        points = self.quadrature_points
        if points not in (None, 1, *range(3, MOST_POINTS + 1)):
            raise InputError(f"Quadrature takes 1 point (Laplace's method) or from 3 to {MOST_POINTS}, not {points}.")
        groups = {frozenset(part.group) for formula in self.formulas for part in formula.random}
        if points not in (None, 1) and len(groups) > 1 and not self.exact:
            raise InputError("Quadrature needs a single grouping factor. Use 1 point, or leave the choice open.")
