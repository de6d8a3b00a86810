"""Who plays: the model's agents, sorted into their roles. It is drawn up anew when they change."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import mesa
import numpy as np

from regsim.market.cast import Group
from regsim.market.readers import ReaderAgent
from regsim.market.regulators import RegulatorAgent
from regsim.market.seats import Seats
from regsim.market.sponsors import SponsorAgent
from regsim.scenario.learning import Learner, Source
from regsim.trials.arrays import Bools, Ints


class Seated(NamedTuple):
    """Some sponsors, and their rows among the seats."""

    rows: Ints
    sponsors: list[SponsorAgent]


class Roster:
    def __init__(
        self, agents: Iterable[mesa.Agent], closed: list[SponsorAgent], groups: Sequence[Group]
    ) -> None:
        """The firms that are `closed` left their seats empty."""
        agents = list(agents)
        self.agent_count = len(agents)
        sponsors = [agent for agent in agents if isinstance(agent, SponsorAgent)]
        others = [agent for agent in agents if not isinstance(agent, SponsorAgent)]
        by_index = attrgetter("index")
        self.regulators = sorted((a for a in others if isinstance(a, RegulatorAgent)), key=by_index)
        self.readers = sorted((a for a in others if isinstance(a, ReaderAgent)), key=by_index)

        firms = sponsors + closed
        keys = np.array([firm.seat for firm in firms], np.int64)
        order = keys.argsort(kind="stable")
        self._firms = np.fromiter(firms, object, len(firms))[order]
        self.seats = seats = Seats(
            keys=keys[order],
            sponsor_ids=np.array([firm.unique_id for firm in firms], np.int64)[order],
            groups=np.array([firm.group.index for firm in firms], np.int64)[order],
            taken=order < len(sponsors),
            kinds=[group.kind for group in groups],
        )
        self.everyone = self._those(seats.taken)
        self.funded = self._those(np.array([firm.capital for firm in firms])[order] < np.inf)
        """Those whose capital is limited."""
        self.learning = self._those(seats.by_seat([_learns(group) for group in groups]))
        """Those who take note of their own drugs' fate."""
        sources = [group.learner.source for group in groups]
        self.by_source: dict[Source, Seated] = {
            source: self._those(seats.by_seat([each == source for each in sources]))
            for source in dict.fromkeys(sources)
        }

    def _those(self, where: Bools) -> Seated:
        rows = np.flatnonzero(where & self.seats.taken)
        return Seated(rows, self._firms[rows].tolist())


def _learns(group: Group) -> bool:
    by_its_kind = type(group.learner).learn is not Learner.learn
    return by_its_kind or group.agent_class.learn is not SponsorAgent.learn
