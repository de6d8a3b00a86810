"""Regions and boundaries for two arms on counts.

The ratio and the test order tables differently, so no one scale can hold all of a trial's cuts.
Each cut therefore names its scale.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from regsim.errors import InputError
from regsim.trials.arrays import Bools, Floats, Ints, Labels
from regsim.trials.boundary import CONTINUE, Boundary, Region

Measure = Callable[[int, Floats, Ints], Floats]
"""From a scale, tables and their sizes, the place of each table on that scale."""


class TableRegion(Region):
    """Per look, the tables whose place on a scale is below `lower`, or at or above `upper`."""

    scale: int
    looks: Ints
    measure: Measure

    def __new__(cls, cuts: Region, scale: int, looks: Ints, measure: Measure) -> Self:
        region = super().__new__(cls, *cuts)
        region.scale, region.looks, region.measure = scale, looks, measure
        return region

    def __reduce__(self) -> tuple[Any, ...]:
        return TableRegion, (Region(*self), self.scale, self.looks, self.measure)

    def upper_part(self) -> "TableRegion":
        return TableRegion(Region.above(self.upper), self.scale, self.looks, self.measure)

    def holds(self, look: Ints, statistic: Floats) -> Bools:
        return super().holds(look, self.measure(self.scale, statistic, self.looks[look]))

    def relabel(self, boundary: Boundary, table: Labels) -> "TableBoundary":
        edged, upper = TableBoundary.of(boundary).with_edge(self.scale, self.upper)
        lower = None
        if self.lower.max() > -np.inf:
            edged, lower = edged.with_edge(self.scale, self.lower)
        passed = np.arange(edged.labels.shape[1])
        within = passed >> upper & 1
        if lower is not None:
            within |= ~passed >> lower & 1
        labels = table[within, edged.labels]
        return TableBoundary(edged.looks, edged.cuts, labels, edged.scales, edged.head_start)


class TableBoundary(Boundary):
    """Per look, a cut for each edge, and a label for each set of edges that a table may reach.

    Edge e is on the scale `scales[e]`, and a set of edges is a number with bit e set for each.
    """

    scales: tuple[int, ...]
    head_start: float
    """What is added to a table before it meets the edges."""

    def __new__(
        cls, looks: Ints, cuts: Floats, labels: Labels, scales: tuple[int, ...] = (),
        head_start: float = 0.0,
    ) -> Self:  # fmt: skip
        boundary = super().__new__(cls, looks, cuts, labels)
        boundary.scales, boundary.head_start = scales, head_start
        return boundary

    @classmethod
    def of(cls, boundary: Boundary) -> "TableBoundary":
        if isinstance(boundary, TableBoundary):
            return boundary
        if boundary.cuts.size:
            raise InputError("design: on rates, it must stop within regions that the trial gives")
        return cls(*boundary)

    def with_edge(self, scale: int, cuts: Floats) -> tuple["TableBoundary", int]:
        """The same rule with an edge that so far changes nothing, and that edge's number."""
        for edge, known in enumerate(self.scales):
            if known == scale and (self.cuts[:, edge] == cuts).all():
                return self, edge
        wider = np.concatenate([self.cuts, cuts[:, None]], axis=1)
        labels = np.concatenate([self.labels, self.labels], axis=1)
        scales = (*self.scales, scale)
        return TableBoundary(self.looks, wider, labels, scales, self.head_start), len(self.scales)

    def after(self, head_start: float) -> "TableBoundary":
        return TableBoundary(*self, self.scales, self.head_start + head_start)

    def on_one_scale(self, cuts: Floats) -> Boundary:
        """The plain boundary that results if every edge is given as a cut on the same scale."""
        order = cuts.argsort(axis=1)
        passed = np.zeros((len(cuts), len(self.scales) + 1), np.int64)
        passed[:, 1:] = (1 << order).cumsum(axis=1)
        labels = np.take_along_axis(self.labels, passed, axis=1)
        nowhere = Region.above(np.full(len(cuts), np.inf))  # overlaid to merge equal neighbours
        return Boundary(self.looks, np.sort(cuts).copy(), labels).stop_within(nowhere)

    def too_weak(self) -> Bools:
        """By [look][set of edges], whether a better result would have let the trial go on."""
        goes_on, passed = self.labels == CONTINUE, np.arange(self.labels.shape[1])
        for edge in range(len(self.scales)):
            goes_on = goes_on | goes_on[:, passed | 1 << edge]
        return goes_on
