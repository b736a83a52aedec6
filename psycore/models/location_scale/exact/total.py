"""The likelihood of all groups together, as a function of the parameters."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from psycore.core import progress
from psycore.models.location_scale.exact.cubature import cubature
from psycore.models.location_scale.exact.derivatives import DEGREES, Summary, summarise
from psycore.models.location_scale.exact.likelihood import Centres, Groups, Pack
from psycore.models.location_scale.exact.parameters import SCALE_PLACES, Packing
from psycore.numerics.arrays import Array, Index, batches

AT_MODE = 1e-7  # in log density: any further, and the gradient would depend on where the search for it began
ABOUT_MODE = 0.05  # a third of an SD
FURTHEST_MODE = 6  # in prior SDs: a start further out comes from a wild trial step
CACHED_NODES = 10_000  # the arrays of this many nodes stay in the processor's cache
SAME_HESSIAN = 5e-4  # a step this short changes no standard error by more than about a thousandth
LIKE_HESSIAN = 0.05  # after a step this short, the last Hessian still points the way


class Curvature(NamedTuple):
    method: tuple[Packing, int, bool]
    x: Array
    hessian: Array

    def serves(self, method: tuple[Packing, int, bool], x: Array, steering: bool) -> bool:
        distance = np.abs(x - self.x).max()
        if steering:
            return self.method[0] == method[0] and distance <= LIKE_HESSIAN
        return self.method == method and distance <= SAME_HESSIAN


class ExactLikelihood:
    """Each group's nodes follow the parameters, unless they are held."""

    def __init__(self, packs: list[Pack], packing: Packing, points: int) -> None:
        self.packs = packs
        self.packing = packing
        self.points = points
        self.rough = False  # while far from the optimum, the nodes need only lie near the modes
        self.steering = False  # the Hessian need only guide a search, so one of another rule or nearby will do
        self._order = np.argsort(np.concatenate([pack.members for pack in packs]))
        self._modes = [np.zeros((len(pack.members), SCALE_PLACES)) for pack in packs]
        self._root = np.zeros((SCALE_PLACES, SCALE_PLACES))
        self._centred: tuple[object, list[tuple[Groups, Centres]], Array] | None = None
        self._curvature: Curvature | None = None
        self._held: list[Centres] | None = None
        self._summarised: tuple[object, Summary] | None = None

    def hold(self) -> None:
        """Keep the nodes where they were for the last parameters."""
        assert self._centred
        self._held = [centres for _, centres in self._centred[1]]

    def release(self) -> None:
        if self._held:
            self._held = self._centred = self._summarised = self._curvature = None

    def summary(self, x: Array) -> Summary:
        key = x.tobytes(), self.packing, self.rough, self.points, self.steering
        if self._summarised is None or self._summarised[0] != key:
            self._summarised = key, self._summarise(x)
        return self._summarised[1]

    def _summarise(self, x: Array) -> Summary:
        """The Hessian is most of the work, so the last steps of a search share one."""
        last, method = self._curvature, (self.packing, self.points, self.rough)
        anew = bool(self._held or not last or not last.serves(method, x, self.steering))
        inner = len(cubature(DEGREES[anew], self.packing.location_effects)[1])
        parts = [
            summarise(groups, groups.integrate(centres, self.points), rotation, anew)
            for groups, centres, rotation in self._batches(x, self.points, inner)
        ]
        values, gradients, hessians, means, covariances = zip(*parts, strict=True)
        if anew or not last:
            last = self._curvature = Curvature(method, x.copy(), np.sum(hessians, axis=0))
        value, mean, covariance = (np.concatenate(part)[self._order] for part in (values, means, covariances))
        return Summary(value, np.sum(gradients, axis=0), last.hessian, mean, covariance)

    def values(self, x: Array, points: int) -> Array:
        """Each group's log-likelihood, by any rule."""
        parts = [groups.integrate(centres, points).log_likelihood for groups, centres, _ in self._batches(x, points)]
        return np.concatenate(parts)[self._order]

    @np.errstate(all="ignore")  # a wild trial step overflows, and is rejected
    def deviance(self, x: Array, _: Index) -> tuple[Array, Array, Array]:
        parts = [(found.log_likelihood.sum(), found.gradient, found.hessian) for found in map(self.summary, x)]
        value, gradient, hessian = (-2 * np.array(part) for part in zip(*parts, strict=True))
        return value, gradient, hessian

    def _batches(self, x: Array, points: int, inner: int = 1) -> Iterator[tuple[Groups, Centres, Array]]:
        key = x.tobytes(), self.packing, self.rough
        if self._centred is None or self._centred[0] != key:
            self._centred = key, *self._centre(x)
        _, packs, rotation = self._centred
        nodes = points**self.packing.scale_effects * inner
        for groups, centres in packs:
            for part in batches(len(groups), nodes + groups.log_sd.shape[1], CACHED_NODES):
                progress.tick()
                yield groups.take(part), centres.take(part), rotation

    def _centre(self, x: Array) -> tuple[list[tuple[Groups, Centres]], Array]:
        beta, gamma, free_root = self.packing.split(x)
        root, rotation = self.packing.triangular(free_root)
        packs = [Groups.at(pack, self.packing, beta, gamma, root) for pack in self.packs]
        return list(zip(packs, self._held or self._centres(packs, root), strict=True)), rotation

    def _centres(self, packs: list[Groups], root: Array) -> list[Centres]:
        """Each search starts at the last mode, mirrored along any axis that has changed its sign."""
        root = root[:SCALE_PLACES, :SCALE_PLACES]
        signs = np.where((root * self._root).sum(axis=0) < 0, -1, 1)
        starts = (np.clip(mode * signs, -FURTHEST_MODE, FURTHEST_MODE) for mode in self._modes)
        found = [
            groups.centres(start, ABOUT_MODE if self.rough else AT_MODE)
            for groups, start in zip(packs, starts, strict=True)
        ]
        self._modes, self._root = [centres.mode for centres in found], root
        return found
