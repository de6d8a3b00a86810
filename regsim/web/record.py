"""What the page's downloads are made from."""

import io
import re
from dataclasses import dataclass
from itertools import pairwise

import pyarrow as pa
import pyarrow.csv

from regsim.game.game import Game
from regsim.game.policies import Policies
from regsim.market.log import play
from regsim.market.model import MarketModel
from regsim.scenario.files import as_toml
from regsim.scenario.policies import Thresholds
from regsim.scenario.scenario import Scenario


@dataclass(frozen=True)
class Record:
    """All that it takes to play a session again, draw for draw."""

    scenario: Scenario
    rounds: int
    policies: dict[int, Thresholds]
    """What the first regulator adopted, by the number of rounds played before it, from 0."""

    @property
    def has_one_policy(self) -> bool:
        """Whether a scenario file, which holds one policy, can say what was played."""
        return not self.rounds or len(set(self.policies.values())) == 1

    def toml(self) -> str:
        return as_toml(self.scenario.but(rounds=self.rounds or self.scenario.rounds))

    def trials_csv(self) -> bytes:
        market, file = MarketModel(Policies(Game(self.scenario))), io.BytesIO()
        for start, end in pairwise([*self.policies, self.rounds]):
            market.regulators[0].adopt(self.policies[start])
            for log in play(market, end - start):
                options = pyarrow.csv.WriteOptions(include_header=not file.tell())
                pyarrow.csv.write_csv(_inert(log.trials()), file, options)
        return file.getvalue()


def _inert(table: pa.Table) -> pa.Table:
    """A spreadsheet would run a name such as =A1 as a formula, unless a quote comes first."""
    for index, column in enumerate(table.columns):
        if pa.types.is_dictionary(column.type):
            names = column.combine_chunks()
            safe = [re.sub(r"^(?=\s*[=+\-@])", "'", n) for n in names.dictionary.to_pylist()]
            column = pa.DictionaryArray.from_arrays(names.indices, safe)
            table = table.set_column(index, table.column_names[index], column)
    return table
