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
        self.firms: Ints = np.bincount(groups[taken], minlength=len(kinds))
        """By group."""
        self.attempts: Ints = self.by_seat([kind.attempts for kind in kinds])
        self.patient_cost: Floats = self.by_seat([kind.patient_cost for kind in kinds])
        self.trial_cost: Floats = self.by_seat([kind.trial_cost for kind in kinds])
        self.hides: Bools = self.by_seat([kind.publishes == "last" for kind in kinds])
        """Whether it publishes only a drug's last attempt."""

    def __len__(self) -> int:
        return len(self.keys)

    def by_seat(self, by_group: Sequence[Any]) -> Any:
        return np.array(by_group)[self.groups]

    @cached_property
    def members(self) -> list[Ints]:
        """Each group's rows."""
        return [np.flatnonzero(self.groups == group) for group in range(len(self.kinds))]

    def row_of(self, key: int, sponsor_id: int) -> int | None:
        """A sponsor's row, if it had this seat."""
        row = int(self.keys.searchsorted(key))
        if row < len(self) and self.taken[row] and self.sponsor_ids[row] == sponsor_id:
            return row
        return None
