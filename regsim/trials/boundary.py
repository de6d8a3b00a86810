"""A stopping rule and its verdicts as plain data, which is all that the kernels read."""

from typing import NamedTuple, Self

import numpy as np

from regsim.trials.arrays import Bools, Floats, Ints, Labels, kernel

CONTINUE, STOP, APPROVE = 0, 1, 2


class Region(NamedTuple):
    """Per look, the statistics below `lower` or at or above `upper`.

    Every measure of evidence here falls and then rises with the statistic, so "the evidence
    reaches a threshold" always has this shape.
    """

    lower: Floats
    upper: Floats

    @classmethod
    def above(cls, upper: Floats) -> Self:
        return cls(np.full(len(upper), -np.inf), upper)

    @classmethod
    def beyond(cls, cuts: Floats, sides: int) -> Self:
        """At or above `cuts`, and as far below zero if there are two sides."""
        return cls(-cuts, cuts) if sides == 2 else cls.above(cuts)

    def holds(self, look: Ints, statistic: Floats) -> Bools:
        return (statistic < self.lower.take(look)) | (statistic >= self.upper.take(look))

    def on_one_scale(self) -> "Region":
        """With cuts that can be set beside those of the trial's other regions, and its boundary."""
        return self

    def relabel(self, boundary: "Boundary", table: Labels) -> "Boundary":
        """`boundary` with new labels, which `table` gives by [outside or within][old label]."""
        looks, cuts, labels = boundary
        cuts, labels = overlay(cuts, labels, self.lower, self.upper, table)
        return Boundary(looks, cuts, labels)


_STOP_WITHIN = np.array([[CONTINUE, STOP, APPROVE], [STOP, STOP, APPROVE]], np.int8)
_STOP_OUTSIDE = _STOP_WITHIN[::-1].copy()
_APPROVE_WITHIN = np.array([[CONTINUE, STOP, STOP], [CONTINUE, APPROVE, APPROVE]], np.int8)


class Boundary(NamedTuple):
    """Per look, sorted cuts on the statistic, and a label for each interval between them.

    Interval i of look k is [cuts[k, i - 1], cuts[k, i]). Short rows are padded with infinity.
    """

    looks: Ints
    cuts: Floats
    labels: Labels

    @classmethod
    def to_the_end(cls, looks: Ints) -> Self:
        """The rule that stops only at the last look."""
        labels = np.zeros((len(looks), 1), np.int8)
        labels[-1, 0] = STOP
        return cls(looks, np.empty((len(looks), 0)), labels)

    def stop_within(self, region: Region) -> "Boundary":
        return region.relabel(self, _STOP_WITHIN)

    def stop_outside(self, region: Region) -> "Boundary":
        return region.relabel(self, _STOP_OUTSIDE)

    def approve_within(self, region: Region) -> "Boundary":
        """Approve the trials that stop within `region`, and no others."""
        return region.relabel(self, _APPROVE_WITHIN)

    def after(self, head_start: float) -> "Boundary":
        """The rule that a trial's own statistic meets, when a head start is added to it."""
        return self._replace(cuts=self.cuts - head_start)

    def at(self, rows: Ints) -> "Boundary":
        """A copy with only these looks."""
        return Boundary(self.looks[rows], self.cuts[rows], self.labels[rows])

    def ending_at(self, n: int) -> "Boundary":
        """The same rule, for a trial whose last analysis is at `n`, before or after the plan's."""
        moved = self.at(np.arange(self.looks[:-1].searchsorted(n) + 1))
        moved.looks[-1], moved.labels[-1] = n, STOP
        return moved

    def on_one_scale(self) -> "Boundary":
        """The rule with sorted cuts on one scale, as `extent` and `intervals` need them."""
        return self

    def place(self, look: Ints, statistic: Floats) -> Ints:
        """Which of its look's labels each result has."""
        return (statistic[:, None] >= self.cuts[look]).sum(axis=1)

    def goes_on(self, look: Ints, statistic: Floats) -> Bools:
        return self.labels[look, self.place(look, statistic)] == CONTINUE

    def standing(self, look: Ints, statistic: Floats, direction: int) -> tuple[Bools, Floats]:
        """Whether each stop is beyond the results that go on, and its order within its look.

        Both are toward the better side (+1), or the worse (-1).
        """
        bottom, top = self.extent(CONTINUE)
        beyond = statistic >= top[look] if direction > 0 else statistic < bottom[look]
        return beyond, direction * statistic

    def extent(self, label: int) -> tuple[Floats, Floats]:
        """Per look, where the first interval with `label` starts and the last one ends."""
        return _extent(self.cuts, self.labels, label)

    def intervals(self, label: int) -> Floats:
        """The intervals with `label`, by [start or end][interval][look], padded with NaN."""
        edges = np.pad(self.cuts, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        found = (self.labels == label) & (edges[:, :-1] < edges[:, 1:])
        order = np.argsort(~found, kind="stable")[:, : found.sum(axis=1).max(initial=1)]
        ends = np.where(found, [edges[:, :-1], edges[:, 1:]], np.nan)
        return np.take_along_axis(ends, order[None], axis=2).swapaxes(1, 2)


def stacked(boundaries: list[Boundary]) -> tuple[Floats, Labels]:
    """The cuts and labels of boundaries that have the same looks, on a leading axis."""
    shape = len(boundaries), len(boundaries[0].looks)
    widths = [each.cuts.shape[1] for each in boundaries]
    cuts = np.full((*shape, max(widths)), np.inf)
    labels = np.full((*shape, max(widths) + 1), STOP, np.int8)
    for row, (each, width) in enumerate(zip(boundaries, widths, strict=True)):
        cuts[row, :, :width], labels[row, :, : width + 1] = each.cuts, each.labels
    return cuts, labels


@kernel
def label_of(cuts: Floats, labels: Labels, look: int, statistic: float) -> int:
    interval = 0
    while interval < cuts.shape[1] and statistic >= cuts[look, interval]:
        interval += 1
    return labels[look, interval]


@kernel
def interval_of(cuts: Floats, look: int, i: int) -> tuple[float, float]:
    start = cuts[look, i - 1] if i > 0 else -np.inf
    end = cuts[look, i] if i < cuts.shape[1] else np.inf
    return start, end


@kernel
def _extent(cuts: Floats, labels: Labels, label: int) -> tuple[Floats, Floats]:
    first, last = np.full(len(cuts), np.inf), np.full(len(cuts), -np.inf)
    for look in range(len(cuts)):
        for i in range(labels.shape[1]):
            start, end = interval_of(cuts, look, i)
            if labels[look, i] == label and start < end:
                first[look], last[look] = min(first[look], start), end
    return first, last


@kernel
def overlay(
    cuts: Floats, labels: Labels, lower: Floats, upper: Floats, table: Labels
) -> tuple[Floats, Labels]:
    """Cut each interval at a region's edges, relabel the parts, and merge equal neighbours."""
    looks, width = cuts.shape
    new_cuts = np.full((looks, width + 2), np.inf)
    new_labels = np.full((looks, width + 3), STOP, np.int8)
    widest = 0
    for look in range(looks):
        count = 0
        for i in range(width + 1):
            start, end = interval_of(cuts, look, i)
            while start < end:
                within = start < lower[look] or start >= upper[look]
                label = table[int(within), labels[look, i]]
                if count == 0 or label != new_labels[look, count - 1]:
                    if count > 0:
                        new_cuts[look, count - 1] = start
                    new_labels[look, count] = label
                    count += 1
                if start < lower[look]:
                    start = lower[look]
                else:
                    start = upper[look] if start < upper[look] else end
        widest = max(widest, count)
    return new_cuts[:, : widest - 1].copy(), new_labels[:, :widest].copy()
