"""A scenario: everything that a scenario file holds, checked as a whole."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import Field, field_validator, model_validator

from regsim.errors import InputError, naming, unknown
from regsim.scenario.readers import Reader
from regsim.scenario.regulators import Committed, Regulator
from regsim.scenario.sponsors import MOST_SPONSORS, Sponsor
from regsim.scenario.stakes import Stakes, Truth
from regsim.trials.allocation import ALTERNATION
from regsim.trials.designs import Design, Fixed
from regsim.trials.endpoints import Endpoint
from regsim.trials.priors import Prior
from regsim.trials.schema import Model, Seed, Text, Whole
from regsim.trials.sponsor_type import ANY_SPONSOR, SponsorType
from regsim.trials.statistics.allocated import MOST_ALLOCATED
from regsim.trials.trial import Trial

NO_TRIAL_NAME = "no trial"

Named = TypeVar("Named", Regulator, Reader)


class Scenario(Model):
    title: Text = "Untitled scenario"
    rounds: Annotated[int, Field(ge=1, le=10_000_000), Whole] = 100
    seed: Seed = 1
    endpoint: Endpoint
    stakes: Stakes
    truth: Truth | None = None
    designs: Annotated[dict[Text, Design], Field(min_length=1, max_length=20)]
    regulators: Annotated[tuple[Regulator, ...], Field(min_length=1, max_length=20)] = Field(
        default_factory=lambda: (Committed(),), validate_default=True
    )
    sponsors: Annotated[tuple[Sponsor, ...], Field(min_length=1, max_length=100)]
    readers: Annotated[tuple[Reader, ...], Field(max_length=50)] = ()

    @field_validator("designs", mode="before")
    @classmethod
    def _names_are_kinds(cls, designs: Any) -> Any:
        if not isinstance(designs, Mapping):
            return designs
        return {
            name: {"kind": name, **design} if isinstance(design, Mapping) else design
            for name, design in designs.items()
        }

    @field_validator("regulators", "readers")
    @classmethod
    def _distinct_names(cls, players: tuple[Named, ...]) -> tuple[Named, ...]:
        seen: Counter[str] = Counter()
        named = []
        for player in players:
            stem = player.kind if isinstance(player, Reader) else "regulator"
            seen[stem] += 1
            default = stem if seen[stem] == 1 else f"{stem} {seen[stem]}"
            if not player.name:
                player = player.model_copy(update={"name": default})
                player.model_fields_set.discard("name")  # as a default, it follows a change of kind
            named.append(player)
        for name, uses in Counter(player.name for player in named).items():
            if uses > 1:
                raise InputError(f"the name {name!r} is used {uses} times")
        return tuple(named)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        for name, design in self.designs.items():
            with naming(f"designs.{name}"):
                Trial(self.endpoint, design)
            if name == NO_TRIAL_NAME:
                raise InputError(f"designs: {name!r} cannot be a design's name")
        if not 1 <= self.sponsor_count <= MOST_SPONSORS:
            raise InputError(
                f"sponsors: counts must total 1 to {MOST_SPONSORS:,}, not {self.sponsor_count:,}"
            )
        for index, sponsor in enumerate(self.sponsors):
            self._check_sponsor(f"sponsors.{index}", sponsor)
        for index, regulator in enumerate(self.regulators):
            if isinstance(regulator.policy, dict):
                self._check_policy(f"regulators.{index}.policy", regulator.policy)
            if regulator.evidence == "registered":
                with naming(f"regulators.{index}.evidence"):
                    self._check_registry(regulator)
        for side in ("effective", "ineffective"):
            for effect in getattr(self.truth, side, None) or ():
                with naming(f"truth.{side}"):
                    self.endpoint.truth(effect.value)
        return self

    def _check_sponsor(self, field: str, sponsor: Sponsor) -> None:
        for name in self.menu(sponsor):
            if name not in self.designs:
                raise InputError(f"{field}.designs: {unknown('design', name, self.designs)}")
        if sponsor.pilot:
            with naming(f"{field}.pilot"):
                if not Trial(self.endpoint, Fixed(n=sponsor.pilot)).is_exact:
                    raise InputError("a pilot needs an endpoint with no slope")
                if isinstance(self.endpoint.alternative, Prior):
                    raise InputError("a pilot needs a numeric alternative, not a prior")

    def _check_policy(self, field: str, policy: dict[str, Any]) -> None:
        for name, threshold in policy.items():
            if name not in self.designs:
                raise InputError(f"{field}: {unknown('design', name, self.designs)}")
            with naming(f"{field}.{name}"):
                self.trial(self.designs[name]).check_threshold(threshold)
        for name in self.designs:
            if name not in policy:
                raise InputError(f"{field}: needs a threshold for the design {name!r}; inf bans it")

    def _check_registry(self, regulator: Regulator) -> None:
        with naming('"registered" multiplies likelihood ratios'):
            self.endpoint.statistic().head_start(np.zeros(0))
            policy = regulator.policy if isinstance(regulator.policy, dict) else {}
            for name, threshold in policy.items():
                if not isinstance(threshold, float):
                    raise InputError(f"the threshold for {name!r} must be a ratio, not {threshold}")
            for sponsor in self.sponsors:
                for name in self.menu(sponsor):
                    if sponsor.attempts > 1 and self.designs[name].personal:
                        raise InputError(f"the design {name!r} is planned for a single attempt")

    @property
    def sponsor_count(self) -> int:
        return sum(sponsor.count for sponsor in self.sponsors)

    def trial(self, design: Design) -> Trial:
        """Where any design has an allocation, all go patient by patient, to meet the same ones."""
        by_patient = any(each.allocation for each in self.designs.values())
        if by_patient and design.allocation is None and design.size <= MOST_ALLOCATED:
            return Trial(self.endpoint, design, self.endpoint.allocated(ALTERNATION))
        return Trial(self.endpoint, design)

    def motives(self, name: str) -> dict[SponsorType, list[str]]:
        """The groups that may use a design, gathered by what it heeds of them before any pilot."""
        found: dict[SponsorType, list[str]] = {}
        for group, sponsor in zip(self.group_names(), self.sponsors, strict=True):
            if name in self.menu(sponsor):
                motive = sponsor.motive(self.stakes, self.stakes.prior_effective)
                found.setdefault(self.designs[name].as_seen(motive), []).append(group)
        return found or {ANY_SPONSOR: []}

    def menu(self, sponsor: Sponsor) -> tuple[str, ...]:
        """The designs open to a sponsor, in its order of preference."""
        return sponsor.designs or tuple(self.designs)

    def group_names(self) -> list[str]:
        """A name for each group of sponsors: its kind, with its index if the kind recurs."""
        kinds = [sponsor.kind for sponsor in self.sponsors]
        return [f"{kind} {i}" if kinds.count(kind) > 1 else kind for i, kind in enumerate(kinds)]
