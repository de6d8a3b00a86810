"""Regions and boundaries for two arms on counts.

The ratio and the test order tables differently, so no one scale can hold all of a trial's cuts.
Each cut therefore names its scale.
"""

from typing import Any, Protocol, Self

import numpy as np

from regsim.errors import InputError
from regsim.trials.arrays import Bools, Floats, Ints, Labels
from regsim.trials.boundary import CONTINUE, Boundary, Region


class Scales(Protocol):
    """The ways in which tables of `n` patients are measured."""

    def measure(self, scale: int, statistic: Floats, n: Ints) -> Floats: ...

    def z_toward(self, statistic: Floats, n: Ints, side: int) -> Floats: ...

    def cut_in_z(self, looks: Ints, scale: int, cut: Floats) -> Floats: ...


class TableRegion(Region):
    """Per look, the tables whose place on a scale is below `lower`, or at or above `upper`."""

    scale: int
    looks: Ints
    tables: Scales

    def __new__(cls, cuts: Region, scale: int, looks: Ints, tables: Scales) -> Self:
        region = super().__new__(cls, *cuts)
        region.scale, region.looks, region.tables = scale, looks, tables
        return region

    def __reduce__(self) -> tuple[Any, ...]:
        return TableRegion, (Region(*self), self.scale, self.looks, self.tables)

    def upper_part(self) -> "TableRegion":
        return TableRegion(Region.above(self.upper), self.scale, self.looks, self.tables)

    def holds(self, look: Ints, statistic: Floats) -> Bools:
        return super().holds(look, self.tables.measure(self.scale, statistic, self.looks[look]))

    def on_one_scale(self) -> Region:
        upper = self.tables.cut_in_z(self.looks, self.scale, self.upper)
        return Region(np.where(self.lower > -np.inf, -upper, -np.inf), upper)

    def relabel(self, boundary: Boundary, table: Labels) -> "TableBoundary":
        edged, upper = TableBoundary.of(boundary, self.tables).with_edge(self.scale, self.upper)
        lower = None
        if self.lower.max() > -np.inf:
            edged, lower = edged.with_edge(self.scale, self.lower)
        passed = np.arange(edged.labels.shape[1])
        within = passed >> upper & 1
        if lower is not None:
            within |= ~passed >> lower & 1
        return edged.with_arrays(edged.looks, edged.cuts, table[within, edged.labels])


class TableBoundary(Boundary):
    """Per look, a cut for each edge, and a label for each set of edges that a table may reach.

    Edge e is on the scale `scales[e]`, and a set of edges is a number with bit e set for each.
    """

    tables: Scales
    scales: tuple[int, ...] = ()
    head_start = 0.0
    """What is added to a table before it meets the edges."""

    @classmethod
    def of(cls, boundary: Boundary, tables: Scales) -> "TableBoundary":
        if isinstance(boundary, TableBoundary):
            return boundary
        if boundary.cuts.size:
            raise InputError("design: on rates, it must stop within regions that the trial gives")
        rule = cls(*boundary)
        rule.tables = tables
        return rule

    def with_arrays(self, looks: Ints, cuts: Floats, labels: Labels) -> "TableBoundary":
        rule = TableBoundary(looks, cuts, labels)
        rule.tables, rule.scales, rule.head_start = self.tables, self.scales, self.head_start
        return rule

    def with_edge(self, scale: int, cuts: Floats) -> tuple["TableBoundary", int]:
        """The same rule with an edge that so far changes nothing, and that edge's number."""
        for edge, known in enumerate(self.scales):
            if known == scale and (self.cuts[:, edge] == cuts).all():
                return self, edge
        wider = np.concatenate([self.cuts, cuts[:, None]], axis=1)
        labels = np.concatenate([self.labels, self.labels], axis=1)
        rule = self.with_arrays(self.looks, wider, labels)
        rule.scales += (scale,)
        return rule, len(self.scales)

    def after(self, head_start: float) -> "TableBoundary":
        rule = self.with_arrays(*self)
        rule.head_start += head_start
        return rule

    def at(self, rows: Ints) -> "TableBoundary":
        return self.with_arrays(*super().at(rows))

    def place(self, look: Ints, statistic: Floats) -> Ints:
        passed = np.zeros(len(look), np.int64)
        for edge, scale in enumerate(self.scales):
            values = self.tables.measure(scale, statistic + self.head_start, self.looks[look])
            passed[values >= self.cuts[look, edge]] |= 1 << edge
        return passed

    def standing(self, look: Ints, statistic: Floats, direction: int) -> tuple[Bools, Floats]:
        """A stop is on the worse side if a better result would go on. The test gives the order."""
        could_go_on, passed = self.labels == CONTINUE, np.arange(self.labels.shape[1])
        for edge in range(len(self.scales)):
            could_go_on = could_go_on | could_go_on[:, passed | 1 << edge]
        too_weak = could_go_on[look, self.place(look, statistic)]
        beyond = ~too_weak if direction > 0 else too_weak
        return beyond, self.tables.z_toward(statistic, self.looks[look], direction)

    def on_one_scale(self) -> Boundary:
        """The plain boundary that results if every edge is given as a z."""
        edges = zip(self.scales, self.cuts.T, strict=True)
        cuts = np.transpose([self.tables.cut_in_z(self.looks, *edge) for edge in edges])
        order = cuts.argsort(axis=1)
        passed = np.zeros((len(cuts), len(self.scales) + 1), np.int64)
        passed[:, 1:] = (1 << order).cumsum(axis=1)
        labels = np.take_along_axis(self.labels, passed, axis=1)
        nowhere = Region.above(np.full(len(cuts), np.inf))  # overlaid to merge equal neighbours
        return Boundary(self.looks, np.sort(cuts).copy(), labels).stop_within(nowhere)
