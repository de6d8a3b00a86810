"""The `[market]` table: what an approved drug earns, and how firms come and go."""

from typing import Literal

from regsim.trials.schema import Chance, Model


class MarketRules(Model):
    sales: Literal["approval", "readers"] = "approval"
    """Whether an approval earns the whole revenue, or the share of readers who are convinced."""
    turnover: Chance | None = None
    """Each firm's chance of closing in a round. If given, every firm that closes is replaced."""
