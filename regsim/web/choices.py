"""What the user has chosen. It is all in the page's address, so a link or a reload restores it."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import parse_qsl, urlencode

from regsim.errors import InputError, unknown
from regsim.game.policies import Policies
from regsim.scenario.policies import SCHEDULE_POLICIES, Policy
from regsim.scenario.scenario import Scenario
from regsim.views.wording import is_ban
from regsim.web.settings import WATCHING, WORD, changed

OWN = "own"


@dataclass(frozen=True)
class Choices:
    """Values are kept as text, just as a control or an address gave them."""

    source: str
    settings: Mapping[str, str] = field(default_factory=dict)
    policy: str = OWN
    ratios: Mapping[str, str] = field(default_factory=dict)
    """By design, where they replace the policy's threshold."""
    bans: Mapping[str, str] = field(default_factory=dict)
    """By design: "1" bans it, and "0" lifts the policy's ban."""

    @classmethod
    def at(cls, address: str, default_source: str) -> Self:
        entries = dict(parse_qsl(address.removeprefix("?")))
        choices = cls(entries.pop("scenario", default_source))
        if "policy" in entries:
            choices = choices.but("policy", entries.pop("policy"))
        for key, value in entries.items():
            choices = choices._with(key, value)
        return choices

    @property
    def address(self) -> str:
        entries = {"scenario": self.source, **self.settings}
        if self.policy != OWN:
            entries["policy"] = self.policy
        entries |= {f"ratio.{design}": value for design, value in self.ratios.items()}
        entries |= {f"ban.{design}": value for design, value in self.bans.items()}
        return f"?{urlencode(entries)}"

    def but(self, key: str, value: str) -> Self:
        """After a move of the control that has this key."""
        if key == "policy":
            return replace(self, policy=value, ratios={}, bans={})
        moved = self._with(key, value)
        if key == WORD and WATCHING not in self.settings:
            return moved._with(WATCHING, "1")  # credibility matters only to those who notice
        if key.startswith("ratio."):
            design = key.removeprefix("ratio.")
            return replace(moved, bans={d: ban for d, ban in self.bans.items() if d != design})
        return moved

    def _with(self, key: str, value: str) -> Self:
        kind, _, design = key.partition(".")
        if kind == "ratio":
            return replace(self, ratios={**self.ratios, design: value})
        if kind == "ban":
            return replace(self, bans={**self.bans, design: value})
        return replace(self, settings={**self.settings, key: value})

    def scenario(self, as_written: Scenario) -> Scenario:
        scenario = as_written
        for key, value in self.settings.items():
            scenario = changed(scenario, as_written, key, value)
        if scenario.but(seed=as_written.seed) == as_written:
            return scenario
        # Its title and description may no longer be true.
        return scenario.but(title=f"{self.source[-200:]}, with your changes", description=None)

    def announcement(self, policies: Policies) -> Policy:
        """The policy by name, unless single thresholds were moved away from it."""
        game, policy = policies.game, offered(policies).get(self.policy)
        if policy is None:
            raise unknown("policy", self.policy, offered(policies))
        for design in (*self.ratios, *self.bans):
            if design not in game.names:
                raise unknown("design", design, game.names)
        named = dict(zip(game.names, policies.thresholds(policy), strict=True))
        table = named | {design: _ratio(text) for design, text in self.ratios.items()}
        for design, ban in self.bans.items():
            if ban == "1":
                table[design] = math.inf
            elif is_ban(table[design]):
                table[design] = game.pw
        return policy if table == named else table


def offered(policies: Policies) -> dict[str, Policy]:
    """Schedules are among them wherever they can be found, as none is until it is asked for."""
    game, found = policies.game, policies.to_compare()
    registry = game.scenario.regulators[0].evidence == "registered"  # it needs constant ratios
    if len(game.steps) > 1 and not policies.precision.is_simulated and not registry:
        found |= {name: name for name in SCHEDULE_POLICIES}
    found.pop("informed", None)  # a regulator cannot announce what it does not know
    return found | {OWN: game.scenario.regulators[0].policy}


def _ratio(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise InputError(f"A threshold has to be a number above 0, and {text} is not.")
