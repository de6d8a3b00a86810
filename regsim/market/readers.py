"""The reader's agent. Its kind reads a round at a time; a subclass sees drugs one by one."""

from typing import Any, NamedTuple

import mesa
import numpy as np

from regsim.errors import InputError
from regsim.market.cast import subclass_name
from regsim.market.rounds import Round
from regsim.scenario.readers import Bayesian, Literature, Reader, Reading
from regsim.scenario.sponsors import MOST_ATTEMPTS


class Publication(NamedTuple):
    """What is published about one drug. The numbers are those of `Literature`."""

    sponsor: int
    """Its agent's `unique_id`."""
    design: str
    approved: bool
    n: int
    log_lr: float
    log_factor: float
    p_value: float
    missing: int


class ReaderAgent(mesa.Agent):
    """Reads from the next round. Subclass it with `read` or `learn`."""

    def __init__(
        self, model: mesa.Model, kind: Reader | dict[str, Any] | None = None,
        index: int | None = None,
    ) -> None:  # fmt: skip
        """`index` is its place among the scenario's readers, if it is one of them."""
        kind = Reader.parse(kind or Bayesian(), "kind")
        self.index = model.cast.place(
            "readers", kind, index, subclass_name(type(self), ReaderAgent)
        )
        super().__init__(model)
        self.start_afresh()

    def read(self, publication: Publication) -> Reading | bool:
        """Whether it is convinced, or a `Reading` that gives its belief too."""
        return self._as_its_kind_reads[publication.sponsor]

    def learn(self, publication: Publication, effective: bool) -> None:
        """Hear the truth about a drug, at the end of the round."""

    @property
    def kind(self) -> Reader:
        return self.model.cast.scenario.readers[self.index]

    @kind.setter
    def kind(self, kind: Reader | dict[str, Any]) -> None:
        before, kind, cast = self.kind, Reader.parse(kind, "kind"), self.model.cast
        if type(kind) is type(before):
            cast.place("readers", kind.but(name=kind.name or before.name), self.index)
        else:  # the tables list it as a new reader
            self.index = cast.place("readers", kind, None, subclass_name(type(self), ReaderAgent))
            self.start_afresh()

    def start_afresh(self) -> None:
        self._memory = self.kind.memory(len(self.model.game.names), MOST_ATTEMPTS)

    def read_round(self, literature: Literature, round: Round) -> Reading:
        reading = self.kind.read(literature, round.game.scenario.stakes, self._memory)
        if type(self).read is ReaderAgent.read:
            return reading
        publications = _publications(literature, round)
        self._as_its_kind_reads = {
            publication.sponsor: Reading(belief, convinced)
            for publication, belief, convinced in zip(
                publications, reading.belief.tolist(), reading.convinced.tolist(), strict=True
            )
        }
        readings = np.array([self._reading(each) for each in publications], float).reshape(-1, 2)
        return Reading(readings[:, 0], readings[:, 1].astype(bool))

    def _reading(self, publication: Publication) -> tuple[Any, Any]:
        reading = self.read(publication)
        if isinstance(reading, bool | np.bool_):
            return reading, reading
        if isinstance(reading, Reading) and 0 <= reading.belief <= 1:
            return reading
        raise InputError(
            f"{type(self).__name__}.read: must return True, False, or a Reading with a belief "
            f"from 0 to 1, not {reading!r}"
        )

    def close_round(self, literature: Literature, round: Round) -> None:
        effective = round.intake.effective[round.tested]
        self.kind.learn(literature, effective, self._memory)
        if type(self).learn is not ReaderAgent.learn:
            publications = _publications(literature, round)
            for publication, works in zip(publications, effective.tolist(), strict=True):
                self.learn(publication, works)


def _publications(literature: Literature, round: Round) -> list[Publication]:
    columns = (
        round.seats.sponsor_ids[round.tested],
        np.array(round.game.names, object)[literature.design],
        round.approved[round.tested],
        literature.n,
        literature.log_lr,
        literature.log_factor,
        literature.p_value(),
        literature.missing,
    )
    return list(map(Publication, *(column.tolist() for column in columns)))
