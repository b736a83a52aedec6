"""Errors from how much the participants disagree, as a t test on their scores has them.

Maximum likelihood shrinks the variances of few participants, takes them to be the same in every group of participants,
and knows nothing of a slope that was left out. A sandwich over participants has none of these faults. This one has
Bell and McCaffrey's (2002) correction and degrees of freedom, from the linear model that the fit implies.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import fdtrc

from psycore.mixed.inference.linear import DEPENDENT, Inference
from psycore.models.location_scale.layout import Part, SpreadLayout
from psycore.numerics.arrays import Array, GroupSums, Index, batches, pseudo_inverse, spans_of
from psycore.tables import columns

ALONE = 1 - 1e-6  # a participant with this share of the information decides alone, and nobody can disagree
MOST_NUMBERS = 5e6  # of all participants' information, which is held several times over
LEAST_DISAGREEMENT = 0.001  # of the model's variance, is added: participants whose trials are copies have none
LEAST_CURVATURE = 0.25  # of the effects' posterior, in prior SDs. A few odd trials can make it flat


class Linearised(NamedTuple):
    """The model about its fit, in the mean and log σ."""

    scale: Array  # σ of each row
    scores: Array  # (2, rows), with the mean in units of σ
    weights: Array  # (2, 2, rows): their observed information
    root: Array  # a factor of the covariance of the participants' effects
    effects: Array  # (participants, effects)


class Information(NamedTuple):
    """In the whitened coefficients of both equations. The mean's are in residual SDs, so that all are of one size."""

    scores: Array  # of each participant, with their own effects integrated out
    own: Array  # their information, likewise
    of_rows: Array  # all participants' information if they had no effects of their own


@dataclass(frozen=True, kw_only=True)
class Clustered(Inference):
    """Unit coefficients are those of both equations, turned so that their information is the identity."""

    to_unit: Array  # from this equation's rows
    groups: GroupSums  # of the participants who have the same level of each factor that is between them
    influences: Array  # each participant's corrected score, (participants, unit)
    shares: Array  # H: each participant's information, (participants, unit, unit)
    pulls: Array  # H(I − H)^−½: how the others' corrected scores move with theirs
    noise: Array  # the covariance of beta if participants did not differ, up to a factor

    def pooled_test(self, rows: Array) -> tuple[float, float, float, float]:
        """F, its two df and p. Contrasts are pooled as in an ANOVA with Huynh and Feldt's correction, which, unlike
        Wald's test, holds however many of them there are for each participant."""
        white = rows @ self.whitening.back
        _, size, axes = np.linalg.svd(white, full_matrices=False)
        basis = axes[size > np.sqrt(DEPENDENT) * size[0]]
        basis = np.linalg.solve(np.linalg.cholesky(basis @ self.noise @ basis.T), basis)
        covariance, unit = basis @ self.covariance @ basis.T, basis @ self.to_unit
        f = float(np.sum((basis @ self.beta) ** 2) / covariance.trace())

        (df,), (expected,) = self._joint_df(unit[None])
        df_each = min(float(df) / _effective_rank(expected), len(self.shares) - 1)
        seen = _effective_rank(covariance)  # too low in a small sample, which the next line undoes
        rank = ((df_each + 1) * seen - 2) / (df_each - seen) if df_each > seen else len(basis)
        df1 = float(np.clip(round(rank, 9), 1, len(basis)))
        return f, df1, df1 * df_each, float(fdtrc(df1, df1 * df_each, f))

    def _df(self, white: Array) -> Array:
        unit, (count, size, _) = (white @ self.to_unit)[:, None], self.shares.shape
        parts = [self._joint_df(unit[part])[0] for part in batches(len(unit), (count + size) * size)]
        return np.minimum(np.concatenate(parts), count - 1)

    @np.errstate(invalid="ignore", divide="ignore")  # a contrast of nothing has no df
    def _joint_df(self, unit: Array) -> tuple[Array, Array]:
        """For sets of contrasts (sets, contrasts, unit): Satterthwaite's 2E²/Var of their summed variances, and their
        expected covariance. Each group of participants counts by its own disagreement, as in Welch's test."""
        own = unit[:, None] @ self.shares @ unit[:, None].mT
        seen = self.groups(np.square(unit @ self.influences.T).sum(axis=1).T)
        expected = self.groups(np.trace(own, axis1=2, axis2=3).T)
        ratio = self.groups.spread(seen / np.maximum(expected, (1 - ALONE) * _squares(unit))).T[:, :, None, None]
        own, pulled = ratio * own, np.sqrt(ratio) * (unit[:, None] @ self.pulls)
        flat = pulled.reshape(len(unit), -1, unit.shape[2])
        between = _squares(flat.mT @ flat) - _squares(pulled @ pulled.mT)  # all pairs, less each with itself
        df = seen.sum(axis=0) ** 2 / (_squares(own) + between)
        return np.round(df, 9), own.sum(axis=1)  # whole in a balanced design


def affordable(participants: int, coefficients: int) -> bool:
    return participants * coefficients**2 <= MOST_NUMBERS


def clustered(layout: SpreadLayout, coefficients: dict[Part, Array], model: Linearised) -> dict[Part, Inference]:
    # How far a participant moves the estimates depends on their trials. Their share, and so the df, on the design.
    observed = _by_participant(layout, model, model.weights)
    expected = _by_participant(layout, model, model.weights.mean(axis=2, keepdims=True))
    values, axes = np.linalg.eigh(expected.own.sum(axis=0))
    to_unit = axes / np.sqrt(values)
    influences = observed.scores @ pseudo_inverse(observed.own.sum(axis=0))
    scores, shares = influences @ axes * np.sqrt(values), to_unit.T @ expected.own @ to_unit
    scores -= shares @ scores.sum(axis=0)  # the linear model's own optimum lies a little beside the fit's

    # A score has the covariance H − H², since the estimates follow it. (I − H)^−½ brings that back to H.
    share, axes = np.linalg.eigh(shares)
    alone = share > ALONE
    growth = ~alone / np.sqrt(1 - np.minimum(share, ALONE))

    def with_values(values: Array) -> Array:
        return (axes * values[:, None]) @ axes.mT

    corrected = np.matvec(with_values(growth), scores)
    by_model = with_values(alone).sum(axis=0) + LEAST_DISAGREEMENT * np.eye(len(to_unit))
    shares, pulls = with_values(share * ~alone), with_values(share * growth)
    groups, noise = _groups(layout), pseudo_inverse(expected.of_rows)
    spans = spans_of(len(equation.back) for equation in layout.equations.values())
    to_unit[spans[0]] *= layout.lines.sd  # from the outcome's own units
    covariance = to_unit @ (corrected.T @ corrected + by_model) @ to_unit.T
    return {
        part: Clustered(
            equation.whitening,
            equation.whitening.root @ coefficients[part],
            covariance[span, span],
            len(scores) - 1,
            to_unit=to_unit[span],
            groups=GroupSums(groups, groups.max() + 1),
            influences=corrected,
            shares=shares,
            pulls=pulls,
            noise=noise[span, span],
        )
        for (part, equation), span in zip(layout.equations.items(), spans, strict=True)
    }


def _by_participant(layout: SpreadLayout, model: Linearised, weights: Array) -> Information:
    people = layout.people
    mean, scale = (equation.white for equation in layout.equations.values())
    design = np.vstack([mean.T * layout.lines.sd / model.scale, scale.T])
    owner = np.repeat([0, 1], [mean.shape[1], scale.shape[1]])
    sums = GroupSums(people.codes, len(people.labels))
    weighted = [(design * row[owner]).T.copy() for row in weights]
    given = np.stack([sums(weighted[own] * column[:, None]) for own, column in zip(owner, design, strict=True)], 1)

    of_mean, of_scale = (each.whitening.root[:, people.columns[part]] for part, each in layout.equations.items())
    embed = block_diag(of_mean / layout.lines.sd, of_scale)
    scores = sums((design * model.scores[owner]).T) + np.matvec(given, model.effects @ embed.T)  # with no effects
    root = embed @ model.root
    moved = given @ root
    curvature, axes = np.linalg.eigh(root.T @ moved)
    absorbed = (moved @ axes / np.maximum(1 + curvature, LEAST_CURVATURE)[:, None]) @ axes.mT
    return Information(scores - np.matvec(absorbed, scores @ root), given - absorbed @ moved.mT, given.sum(axis=0))


def _groups(layout: SpreadLayout) -> Index:
    people = layout.people
    between = [name for name in layout.spec.predictors if layout.levels(name) and layout.between(name)]
    found = np.zeros(len(people.labels), np.intp)
    if between:
        found[people.codes] = columns.combinations(layout.frame[between])[0]
    return found


def _effective_rank(covariance: Array) -> float:
    return float(covariance.trace() ** 2 / np.sum(covariance**2))


def _squares(sets: Array) -> Array:
    return np.square(sets).reshape(len(sets), -1).sum(axis=1)
