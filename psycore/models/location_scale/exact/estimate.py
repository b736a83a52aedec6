"""The maximum of the likelihood, with as many quadrature points as accuracy needs."""

from typing import NamedTuple

import numpy as np

from psycore.core import progress
from psycore.models.location_scale.exact.derivatives import Summary
from psycore.models.location_scale.exact.likelihood import Pack
from psycore.models.location_scale.exact.parameters import Packing
from psycore.models.location_scale.exact.total import ExactLikelihood
from psycore.numerics.arrays import Array, Index, pseudo_inverse
from psycore.numerics.newton import Objective, Optimum, minimise, secant_corrected

RULES = (5, 7, 9, 13, 19, 27, 41, 61, 81)
ACCURACY = 5e-4  # of the log-likelihood that is reported
USABLE = 20 * ACCURACY  # if the finest rule is further off than this, the fit has not converged
FEW_GROUPS = 24  # an error moves the estimates by error / √groups SEs, so a search with more groups may err more
NEAR = 0.02  # a deviance this close to its least shows how many points the optimum will need
SETTLED = 1e-8  # a gain in deviance below this moves no reported digit, and tells a variance of zero from a small one
ROUGH = 0.05  # changes in deviance below this may be the rule's own error, beside ten times the error measured
MANY_GROUPS, THINNING = 1500, 7  # the search for so many groups starts from the fit of every seventh
STEERED, STEERED_STEPS = 1e-5, 6  # from this close in deviance, one more Hessian serves to the end
MOST_CORRECTION = 0.75  # of a nearby Hessian's curvature. A secant that asks for more has met rounding
FAR = 0.5  # nodes cannot be held on the way to a gain in deviance above this
STAYED = 1e-3  # held nodes were in the right place if the deviance gained less than this
MOST_ROUNDS, MOST_HELD_ROUNDS = 8, 12
MOST_FAILURES = 2  # of searches with moving nodes; a finer rule seldom mends a third


class Estimate(NamedTuple):
    packing: Packing
    x: Array
    summary: Summary
    converged: bool
    decrement: float
    points: int
    error: float  # how far the log-likelihood is from a finer rule's


class Rule(NamedTuple):
    points: int
    values: Array  # each group's log-likelihood
    error: float


def accurate_rule(likelihood: ExactLikelihood, x: Array, rule: Rule, accuracy: float) -> Rule:
    """The first rule from `rule` on that the next finer one changes by less than `accuracy`."""
    finer = [points for points in RULES if points > rule.points]
    for points in finer:
        better = likelihood.values(x, points)
        rule = rule._replace(error=_difference(rule.values, better))
        if not rule.error > accuracy or points == finer[-1]:
            break
        rule = Rule(points, better, np.inf)
    return rule


@np.errstate(all="ignore")  # far from the optimum the rules may overflow, and then count as inaccurate
def maximise(packs: list[Pack], packing: Packing, start: Array, points: int | None, held: bool = False) -> Estimate:
    """Nodes that follow every step are quickest. Where they jump between a group's modes, they have to be held."""
    if points is None and not held and (found := _with_moving_nodes(packs, packing, start)).converged:
        return found
    return _with_held_nodes(ExactLikelihood(packs, packing, points or RULES[0]), start, fixed=points is not None)


def _with_moving_nodes(packs: list[Pack], packing: Packing, start: Array) -> Estimate:
    """Approach the optimum with a coarse rule, then settle on it with finer ones, until the rule is fine enough."""
    groups = sum(len(pack.members) for pack in packs)
    pilot = [Pack._make(part[::THINNING] for part in pack) for pack in packs]
    if groups >= MANY_GROUPS and groups > 2 * len(packs):  # thinning keeps one group of each pack
        packing, start = _with_moving_nodes(pilot, packing, start)[:2]
    packing, x = packing.pivoted(start)
    likelihood = ExactLikelihood(packs, packing, RULES[0])
    accuracy = ACCURACY * np.sqrt(max(groups / FEW_GROUPS, 1))
    rule = Rule(likelihood.points, np.zeros(groups), 0.0)

    failures = 0
    for round_ in range(MOST_ROUNDS):
        progress.report(1 - 0.5**round_, "Fitting the model")
        likelihood.rough = not round_
        rough = ROUGH + 10 * rule.error
        # A Hessian costs half a dozen gradients. So many groups start near their optimum, where an old one can steer.
        likelihood.steering = groups >= MANY_GROUPS
        if round_ and likelihood.steering:
            x = _search(_deviance(likelihood, x, rough), likelihood.packing, x, STEERED, STEERED_STEPS).x[0]
            likelihood.steering = False  # convergence and standard errors rest on the true one
        found = _search(_deviance(likelihood, x, rough), likelihood.packing, x, SETTLED if round_ else NEAR, 20)
        x = found.x[0]
        summary = likelihood.summary(x)
        rule = accurate_rule(likelihood, x, Rule(likelihood.points, summary.log_likelihood, np.inf), accuracy)
        converged = bool(round_ and found.converged[0] and rule.points == likelihood.points)
        failed = bool(round_ and not found.converged[0])
        failures += failed
        if converged or failures == MOST_FAILURES or round_ == MOST_ROUNDS - 1:
            break
        packing, moved = likelihood.packing.pivoted(x)
        if packing != likelihood.packing:
            likelihood.packing, x = packing, moved
        likelihood.points = rule.points
        if failed:  # a rule that gives the value well may still give the Hessian badly
            likelihood.points = min([points for points in RULES if points > rule.points], default=rule.points)

    if rule.error > ACCURACY:
        rule = accurate_rule(likelihood, x, rule, ACCURACY)
    summary = summary._replace(log_likelihood=rule.values)
    converged &= rule.error < USABLE
    return Estimate(likelihood.packing, x, summary, converged, float(found.decrement[0]) / 2, rule.points, rule.error)


def _with_held_nodes(likelihood: ExactLikelihood, x: Array, fixed: bool) -> Estimate:
    """Approach the optimum with nodes that follow each step, then settle with them held, until they stay put.

    A rule that the user chose may be too coarse for its gradient to agree with its value while the nodes move.
    Its result depends a little on the path, so certificates rely on these very steps.
    """
    finer = min([points for points in RULES if points >= 2 * likelihood.points - 1], default=RULES[-1])
    far, converged = True, False
    for _ in range(MOST_HELD_ROUNDS):
        likelihood.release()
        if far:
            x = _search(likelihood.deviance, likelihood.packing, x, NEAR, 30).x[0]
        values = likelihood.summary(x).log_likelihood
        if fixed:
            error = _difference(values, likelihood.values(x, finer))
        else:
            likelihood.points, _, error = accurate_rule(likelihood, x, Rule(likelihood.points, values, 0), ACCURACY)
        likelihood.hold()
        found = before = _search(likelihood.deviance, likelihood.packing, x, SETTLED, 0)
        far = before.decrement[0] > FAR
        if not far:
            found = _search(likelihood.deviance, likelihood.packing, x, SETTLED / 10, 25)
            x = found.x[0]
            gain = before.value[0] - found.value[0]
            if converged := bool(found.converged[0] and gain < STAYED):
                break
    summary = likelihood.summary(x)
    converged &= fixed or error < USABLE
    return Estimate(likelihood.packing, x, summary, converged, float(found.decrement[0]) / 2, likelihood.points, error)


def _deviance(likelihood: ExactLikelihood, start: Array, rough: float) -> Objective:
    if not likelihood.steering:
        return along_gradients(likelihood.deviance, rough)
    corrected = secant_corrected(likelihood.deviance, start[None])

    def steered(x: Array, live: Index) -> tuple[Array, Array, Array]:
        found, plain = corrected(x, live), likelihood.deviance(x, live)
        change = np.nan_to_num(pseudo_inverse(plain[2]) @ (found[2] - plain[2]))
        return found if np.abs(np.linalg.eigvals(change)).max() < MOST_CORRECTION else plain

    return along_gradients(steered, rough)


def _search(deviance: Objective, packing: Packing, x: Array, tolerance: float, steps: int) -> Optimum:
    reach = 0.3 + np.linalg.norm(packing.split(x)[2]) / 4  # large effects may take larger steps
    return minimise(deviance, x[None], reach=reach, tolerance=tolerance, max_iterations=steps)


def along_gradients(deviance: Objective, rough: float) -> Objective:
    """The same objective, with changes smaller than `rough` found by integrating its gradient along the step.

    Value and gradient each have their own quadrature error. Near the optimum they disagree, and a search that
    judged its steps by the value would stall before the gradient is zero.
    """
    best: list[Array] = []

    def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
        value, gradient, hessian = deviance(x, live)
        told = value
        if best:
            last_x, last_told, last_value, last_gradient, last_hessian = best
            step, change = x - last_x, value - last_value
            if abs(change[0]) < rough:  # the trapezoid rule, with its correction from both ends' curvature
                change = np.vecdot(step, (last_gradient + gradient) / 2 + np.matvec(last_hessian - hessian, step) / 12)
            told = last_told + change
        if not best or told[0] < best[1][0]:
            best[:] = x.copy(), told, value, gradient, hessian
        return told, gradient, hessian

    return objective


def _difference(coarse: Array, fine: Array) -> float:
    change = fine - coarse
    return float(max(abs(change.sum()), np.linalg.norm(change)))  # the groups' errors may cancel by luck
