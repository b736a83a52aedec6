"""Laplace's approximation to the likelihood of any family: the Gaussian algebra, with weights.

    deviance = −2ℓ(η̂) + |û|² + log|ΛᵀZᵀWZΛ + I|

at the mode û of the spherical effects, with W the observed information. W may be indefinite, so nothing here takes
its root or divides by it.
"""

from typing import NamedTuple

import numpy as np

from psycore.mixed.engine.derivatives import Derivatives
from psycore.mixed.engine.rows import RowLikelihood
from psycore.mixed.engine.system import Root, System, roots_at
from psycore.mixed.families.base import Stacked
from psycore.numerics.arrays import Array, Index, Mask, batches
from psycore.numerics.newton import Objective, secant_corrected

SETTLED = 1e-5  # the last step to the mode is taken by linearising, which leaves an error of about its square
MOST_STEPS = 60
MOST_HALVINGS = 20
ROUNDING = 1e-11  # of a sum over rows, as a share of it: a step that loses no more than this is not worse
ETA_STEP = 1e-5  # for third derivatives, which then err by this share. A shorter step lets rounding into the Hessian
PARAMETER_STEP = 3e-5  # for the Hessian. The mode is then predicted to 1e-9, with no search
IN_CACHE = 4e5  # numbers; a larger batch is slower than its members one by one


class Anchor(NamedTuple):
    """Modes at known parameters, from which those at others are predicted."""

    x: Array  # (batch, parameters)
    effects: Array  # b = Λu: (batch, effects)
    slopes: Array  # of b in the parameters: (batch, parameters, effects)

    def take(self, which: Index) -> "Anchor":
        return Anchor._make(part[which] for part in self)

    def predict(self, x: Array) -> Array:
        return self.effects + np.vecmat(x - self.x, self.slopes)


class Mode(NamedTuple):
    """All but `u` and `value` are one small step, `change`, short of the mode."""

    system: System
    eta: list[Array]
    terms: Stacked
    change: Array  # (random predictors, rows, batch)
    u: Array
    value: Array  # −2ℓ + |u|²; NaN where no mode was found


class Point(NamedTuple):
    deviance: Array
    gradient: Array
    hessian: Array  # of the working linear model, which leaves out that W moves
    anchor: Anchor
    u: Array
    derivatives: Derivatives
    slack: float  # how far from the mode its weights were taken


class Laplace:
    """The parameters x are θ, then β. A member is one of the batch of outcomes that `rows` holds."""

    def __init__(self, rows: RowLikelihood) -> None:
        self.rows = rows
        self.layout = rows.layout
        self.n_theta = len(rows.layout.identity)

    def unmoved(self, x: Array) -> Anchor:
        """With no better guess, every group is average."""
        return Anchor(x.copy(), np.zeros((len(x), self.layout.effects)), np.zeros((*x.shape, self.layout.effects)))

    def following(self, near: Anchor, members: Index) -> Objective:
        """An objective for one search. It keeps `near` at the last point of each problem."""

        def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
            point = self.point(x, members[live], near.take(live))
            found = np.isfinite(point.deviance)
            for kept, new in zip(near, point.anchor, strict=True):
                kept[live[found]] = new[found]
            return point[:3]

        return secant_corrected(objective, near.x) if self.n_theta else objective

    def exact(self, point: Point, members: Index) -> Point:
        """With the true Hessian, by forward differences of the gradient."""
        x = point.anchor.x
        if point.slack > PARAMETER_STEP**2:
            point = self.point(x, members, point.anchor)
        count = x.shape[1]
        whose = np.repeat(np.arange(len(x)), count)
        moved = (x[:, None] + PARAMETER_STEP * np.eye(count)).reshape(-1, count)
        gradients = [
            self.point(moved[part], members[whose[part]], point.anchor.take(whose[part]), gradient_only=True).gradient
            for part in batches(len(moved), self.rows.cost, IN_CACHE)
        ]
        hessian = (np.concatenate(gradients).reshape(len(x), count, count) - point.gradient[:, None]) / PARAMETER_STEP
        return point._replace(hessian=(hessian + hessian.mT) / 2)

    @np.errstate(all="ignore")  # a trial point may be absurd; its deviance is then NaN, which rejects it
    def point(self, x: Array, members: Index, near: Anchor, gradient_only: bool = False) -> Point:
        layout, random = self.layout, self.layout.random
        mode = self._mode(x, members, near.predict(x))
        system, weight = mode.system, mode.terms.weight
        # The determinant also moves through W, by c = ∂log|V|/∂η, as the mode follows the parameters.
        c = self._determinant_slope(mode, members)
        deviance = mode.value + system.log_determinant + np.einsum("rnz,rnz->z", c[random], mode.change)
        pull = system.solve(system.scale(layout.to_effects(c[random]), transposed=True)[:, None])[:, 0]
        shift = 2 * mode.change - layout.to_rows(system.scale(pull))
        direct = c - 2 * mode.terms.score + np.einsum("rknz,rnz->knz", weight[random], shift)
        derivatives = Derivatives(system)
        gradient = np.concatenate([derivatives.gradient(mode.u, pull), self.rows.to_coefficients(direct)], axis=1)
        slack = float(np.fmax.reduce(np.abs(mode.change), axis=None, initial=0))
        if gradient_only:
            return Point(deviance, gradient, np.empty(0), near, mode.u, derivatives, slack)
        slope = derivatives.at(mode.u, pull)
        with_beta = 2 * slope.moved @ system.modes.mT
        hessian = np.block([[slope.hessian, with_beta], [with_beta.mT, 2 * system.gram]])
        slopes = system.scale(np.concatenate([slope.followed, -system.modes], axis=1))
        return Point(deviance, gradient, hessian, Anchor(x, system.scale(mode.u), slopes), mode.u, derivatives, slack)

    def _mode(self, x: Array, members: Index, start: Array) -> Mode:
        """Newton's method in u, with step halving, from the effects `start`."""
        layout, rows = self.layout, self.rows
        roots = roots_at(layout, x[:, : self.n_theta])
        fixed = rows.fixed(x[:, self.n_theta :])

        def at(u: Array, random: Array) -> tuple[list[Array], Stacked, Array]:
            eta = rows.moved(fixed, random)
            terms = rows.terms(eta, members)
            return eta, terms, np.vecdot(u, u) - 2 * terms.log_density.sum(axis=0)

        u, random = layout.times([root.inverse for root in roots], start), layout.to_rows(start)
        eta, terms, value = at(u, random)
        if (absurd := ~np.isfinite(value)).any():
            u[absurd], random[..., absurd] = 0, 0
            eta, terms, value = at(u, random)
        for steps_left in reversed(range(MOST_STEPS)):
            system, concave = self._system(terms.weight, roots, np.isfinite(value))
            ascent = system.scale(layout.to_effects(terms.score[layout.random]), transposed=True) - u
            step = system.solve(ascent[:, None])[:, 0]
            change = layout.to_rows(system.scale(step))
            moving = np.abs(change).max(axis=(0, 1), initial=0) > SETTLED
            if not (steps_left and moving.any()):
                break
            length, before = np.ones(len(x)), value
            for _ in range(MOST_HALVINGS):
                eta, terms, value = at(u + length[:, None] * step, random + length * change)
                if not (worse := moving & ~(value <= before + ROUNDING * np.abs(before))).any():
                    break
                length[worse] /= 2
            u, random = u + length[:, None] * step, random + length * change
            terms.score[..., worse] = np.nan  # no step helps, so give these up
        value = np.where(concave & ~moving, value - np.vecdot(ascent, step), np.nan)
        return Mode(system, eta, terms, change, u + step, value)

    def _system(self, weight: Array, roots: list[Root], usable: Mask) -> tuple[System, Mask]:
        """Where the rows' weights leave no maximum, the step is taken with weights that surely have one."""
        system = System(self.layout, self.layout.products(self.rows.columns, weight), roots)
        concave = np.isfinite(system.log_determinant)
        if (usable & ~concave).any():
            dominant = np.abs(weight[:, self.layout.random]).sum(axis=1) * np.eye(len(weight))[:, :, None, None]
            safe = np.where(concave, weight, dominant)
            system = System(self.layout, self.layout.products(self.rows.columns, safe), roots)
        return system, concave

    def _determinant_slope(self, mode: Mode, members: Index) -> Array:
        """cₘ = Σᵣₛ Vᵣₛ ∂Wᵣₛ/∂ηₘ for each row. As ∂Wᵣₛ/∂ηₘ = ∂Wₛₘ/∂ηᵣ, only the random predictors are moved."""
        random, c = self.layout.random, np.zeros_like(mode.terms.score)
        for owner, variances in zip(random, mode.system.row_variances(), strict=True):
            eta = [part + ETA_STEP if index == owner else part for index, part in enumerate(mode.eta)]
            weight = self.rows.terms(eta, members).weight
            for other, variance in zip(random, variances / ETA_STEP, strict=True):
                c += variance * (weight[other] - mode.terms.weight[other])
        return c
