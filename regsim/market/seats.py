"""The sponsors of a round as columns. A *seat* gets one new drug in every round."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from regsim.scenario.sponsors import Sponsor
from regsim.trials.arrays import Bools, Floats, Ints


class Seats:
    """A seat stays empty if its firm closed and was not replaced. Its drugs then get no trial."""

    def __init__(
        self, keys: Ints, sponsor_ids: Ints, groups: Ints, taken: Bools, kinds: Sequence[Sponsor]
    ) -> None:
        """`keys` rise, and `kinds` is by group."""
        self.keys, self.sponsor_ids, self.groups, self.taken = keys, sponsor_ids, groups, taken
        self.kinds = kinds

    def __len__(self) -> int:
        return len(self.keys)

    def by_seat(self, by_group: Sequence[Any]) -> Any:
        return np.array(by_group)[self.groups]

    @cached_property
    def members(self) -> list[Ints]:
        """Each group's rows."""
        return [np.flatnonzero(self.groups == group) for group in range(len(self.kinds))]

    @cached_property
    def firms(self) -> Ints:
        """By group."""
        return np.bincount(self.groups[self.taken], minlength=len(self.kinds))

    @cached_property
    def attempts(self) -> Ints:
        return self.by_seat([kind.attempts for kind in self.kinds])

    @cached_property
    def hides(self) -> Bools:
        """Whether it publishes only a drug's last attempt."""
        return self.by_seat([kind.publishes == "last" for kind in self.kinds])

    @cached_property
    def anyone_hides(self) -> bool:
        return bool(self.hides.any())

    @cached_property
    def patient_cost(self) -> Floats:
        return self.by_seat([kind.patient_cost for kind in self.kinds])

    @cached_property
    def trial_cost(self) -> Floats:
        return self.by_seat([kind.trial_cost for kind in self.kinds])

    def row_of(self, key: int, sponsor_id: int) -> int | None:
        """A sponsor's row, if it had this seat."""
        row = int(self.keys.searchsorted(key))
        if row < len(self) and self.taken[row] and self.sponsor_ids[row] == sponsor_id:
            return row
        return None
