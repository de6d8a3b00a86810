"""Who plays: the model's agents, sorted into their roles."""

from collections.abc import Container, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import mesa
import numpy as np

from regsim.market.cast import Group
from regsim.market.readers import ReaderAgent
from regsim.market.regulators import RegulatorAgent
from regsim.market.seats import Seats
from regsim.market.sponsors import SponsorAgent, capital_of
from regsim.scenario.learning import Learner, Source
from regsim.trials.arrays import Bools, Ints


class Seated(NamedTuple):
    """Some sponsors, and their rows among the seats."""

    rows: Ints
    sponsors: list[SponsorAgent]


class Roster:
    others: list[mesa.Agent]
    """The agents that are not sponsors."""
    firms: list[SponsorAgent]
    """By seat. A firm that failed keeps its seat, and one that was removed does not."""
    seats: Seats
    _table: Ints

    def __init__(
        self, agents: Container[mesa.Agent], groups: Sequence[Group],
        changed: Iterable[mesa.Agent], earlier: "Roster | None" = None,
    ) -> None:  # fmt: skip
        """Only the agents that `changed` are looked at; the rest are as they were `earlier`."""
        changed = dict.fromkeys([*(earlier.others if earlier else ()), *changed])
        self.others = [a for a in changed if not isinstance(a, SponsorAgent) and a in agents]
        self.regulators = _by_index(self.others, RegulatorAgent)
        self.readers = _by_index(self.others, ReaderAgent)

        sponsors = [agent for agent in changed if isinstance(agent, SponsorAgent)]
        seated = [firm for firm in sponsors if firm in agents or firm.has_failed]
        firms, table = _objects(seated), _table_of(seated)
        if earlier:
            same = ~np.isin(earlier.seats.sponsor_ids, [firm.unique_id for firm in sponsors])
            firms = np.append(_objects(earlier.firms)[same], firms)
            table = np.append(earlier._table.compress(same, axis=1), table, axis=1)
        order = table[0].argsort(kind="stable")
        firms, self._table = firms[order], table.take(order, axis=1)
        self.firms = firms.tolist()  # Python cannot collect a model that an array refers to
        keys, ids, in_group, has_failed, is_funded = self._table
        self.seats = seats = Seats(keys, ids, in_group, has_failed == 0, [g.kind for g in groups])

        def those(where: Bools) -> Seated:
            rows = np.flatnonzero(where & seats.taken)
            return Seated(rows, self.firms if len(rows) == len(firms) else firms[rows].tolist())

        self.everyone = those(seats.taken)
        self.agent_count = len(self.others) + len(self.everyone.rows)
        self.funded = those(is_funded == 1)
        """Those whose capital is limited."""
        self.learning = those(seats.by_seat([_learns(group) for group in groups]))
        """Those who take note of their own drugs' fate."""
        sources = [group.learner.source for group in groups]
        self.by_source: dict[Source, Seated] = {
            source: those(seats.by_seat([each == source for each in sources]))
            for source in dict.fromkeys(sources)
        }


def _objects(firms: list[SponsorAgent]) -> np.ndarray:
    return np.fromiter(firms, object, len(firms))


def _table_of(firms: list[SponsorAgent]) -> Ints:
    """By [fact][firm]."""
    facts = (
        [firm.seat for firm in firms],
        [firm.unique_id for firm in firms],
        [firm.group.index for firm in firms],
        [firm.has_failed for firm in firms],
        capital_of(firms) < np.inf,
    )
    return np.array(facts, np.int64)


def _by_index(agents: list[mesa.Agent], role: type) -> list[Any]:
    return sorted((agent for agent in agents if isinstance(agent, role)), key=attrgetter("index"))


def _learns(group: Group) -> bool:
    by_its_kind = type(group.learner).learn is not Learner.learn
    return by_its_kind or group.agent_class.learn is not SponsorAgent.learn
