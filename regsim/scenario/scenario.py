"""A scenario: everything that a scenario file holds, checked as a whole."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import Field, field_validator, model_validator

from regsim.errors import InputError, naming, unknown
from regsim.scenario.drugs import Drugs, Truth
from regsim.scenario.effects import Effects
from regsim.scenario.market import MarketRules
from regsim.scenario.policies import CONSTANT_POLICIES, RESERVED_NAMES, SCHEDULE_POLICIES, Policy
from regsim.scenario.readers import Reader
from regsim.scenario.regulators import Committed, Regulator
from regsim.scenario.sponsors import MOST_SPONSORS, Sponsor
from regsim.scenario.stakes import Stakes
from regsim.trials.allocation import ALTERNATION
from regsim.trials.beliefs import Hypotheses
from regsim.trials.designs import Design, Fixed
from regsim.trials.endpoints import Binary, Endpoint
from regsim.trials.priors import Prior
from regsim.trials.schema import MOST_PATIENTS, Model, Prose, Seed, Text, Whole
from regsim.trials.statistics.allocated import MOST_ALLOCATED
from regsim.trials.thresholds import ThresholdLike, as_threshold
from regsim.trials.trial import Trial

MOST_COUNTS_UNDER_A_SPREAD = 10_000  # every count is then likely, so the work grows as its square
NO_TRIAL_NAME = "no trial"

Named = TypeVar("Named", Regulator, Reader)


class Scenario(Model):
    title: Text = "Untitled scenario"
    description: Prose | None = None
    """What it is about, for the page and reports. A blank line starts a paragraph."""
    rounds: Annotated[int, Field(ge=1, le=10_000_000), Whole] = 100
    seed: Seed = 1
    endpoint: Endpoint
    stakes: Stakes
    drugs: Drugs | None = None
    truth: Truth | None = None
    designs: Annotated[dict[Text, Design], Field(min_length=1, max_length=20)]
    regulators: Annotated[tuple[Regulator, ...], Field(min_length=1, max_length=20)] = Field(
        default_factory=lambda: (Committed(),), validate_default=True
    )
    sponsors: Annotated[tuple[Sponsor, ...], Field(min_length=1, max_length=100)]
    readers: Annotated[tuple[Reader, ...], Field(max_length=50)] = ()
    market: MarketRules = Field(default_factory=MarketRules)
    policies: dict[Text, dict[str, ThresholdLike]] = Field(default_factory=dict, max_length=50)
    """Named policies, to be compared beside the others."""
    schedules: bool = False
    """Whether to compare the policies `blind` and `tailored` too."""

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
        self._check_drugs()
        hypotheses, trials = self.effects().hypotheses, {}
        for name, design in self.designs.items():
            with naming(f"designs.{name}"):
                trials[name] = self.trials(design, hypotheses)
            if name == NO_TRIAL_NAME:
                raise InputError(f"designs: {name!r} cannot be a design's name")
        if not 1 <= self.sponsor_count <= MOST_SPONSORS:
            raise InputError(
                f"sponsors: counts must total 1 to {MOST_SPONSORS:,}, not {self.sponsor_count:,}"
            )
        for index, sponsor in enumerate(self.sponsors):
            self._check_sponsor(f"sponsors.{index}", sponsor, hypotheses)
        self._check_market()
        for name in self.policies:
            if name in RESERVED_NAMES:
                raise InputError(f"policies: {name!r} is the name of one of regsim's own")
        for field, policy in self._written_policies():
            self._check_policy(field, policy, trials)
        for index, regulator in enumerate(self.regulators):
            if regulator.evidence == "registered":
                with naming(f"regulators.{index}.evidence"):
                    self._check_registry(regulator, next(iter(trials.values()))[0])
        return self

    def _check_drugs(self) -> None:
        endpoint, truth = self.endpoint, self.truth or Truth()
        of_two_hypotheses = {
            "endpoint.alternative": endpoint.alternative,
            "stakes.prior_effective": self.stakes.prior_effective,
        }
        if self.drugs:
            with naming("drugs"):
                endpoint.require_one_parameter("a mixture of effects")
            with naming("drugs.worthwhile"):
                if self.drugs.worthwhile is not None:
                    endpoint.possible(self.drugs.worthwhile, ())
            if endpoint.better == "either":
                raise InputError('endpoint.better: [drugs] needs "higher" or "lower", not "either"')
            if truth.is_by_side:
                raise InputError("truth: with [drugs], give the real spread as `effects`")
        for field, value in of_two_hypotheses.items():
            if self.drugs and value is not None:
                raise InputError(f"{field}: follows from [drugs], so leave it out")
            if not self.drugs and value is None:
                raise InputError(f"{field}: is required, unless there is a [drugs] table")
        for side in ("effective", "ineffective"):
            for effect in getattr(truth, side) or ():
                with naming(f"truth.{side}"):
                    endpoint.truth(effect.value)
        components = (*(self.drugs.effects if self.drugs else ()), *(truth.effects or ()))
        for name, design in self.designs.items() if any(c.prior for c in components) else ():
            if design.allocation:
                raise InputError(f"designs.{name}: an allocation takes no spread of effects")
            if isinstance(endpoint, Binary) and design.size > MOST_COUNTS_UNDER_A_SPREAD:
                raise InputError(
                    f"designs.{name}: with a spread of rates, {design.size_key} can be at most "
                    f"{MOST_COUNTS_UNDER_A_SPREAD:,}, not {design.size:,}"
                )

    def _check_sponsor(self, field: str, sponsor: Sponsor, hypotheses: Hypotheses) -> None:
        for name in self.menu(sponsor):
            if name not in self.designs:
                raise InputError(f"{field}.designs: {unknown('design', name, self.designs)}")
        with naming(f"{field}.pilot"):
            if sponsor.pilot and isinstance(self.endpoint.alternative, Prior):
                raise InputError("a pilot needs a numeric alternative or [drugs], not a prior")
            if 0 < sponsor.pilot < math.inf:
                pilot = self.informative_trial(int(sponsor.pilot), hypotheses)
                if not pilot.is_exact:
                    raise InputError("a pilot needs an endpoint with no slope")

    def _check_market(self) -> None:
        if self.market.sales == "readers" and not self.readers:
            raise InputError('market.sales: "readers" needs at least one reader')
        unlimited = [sponsor.capital == math.inf for sponsor in self.sponsors]
        if self.market.turnover is not None and any(unlimited) and not all(unlimited):
            raise InputError(
                f"sponsors.{unlimited.index(True)}.capital: under turnover, entrants follow "
                "capital, so give it to every group or to none"
            )

    def _written_policies(self) -> Iterator[tuple[str, Policy]]:
        """Each policy that the scenario spells out or asks for, with its field."""
        for name, table in self.policies.items():
            yield f"policies.{name}", table
        for index, regulator in enumerate(self.regulators):
            yield f"regulators.{index}.policy", regulator.policy
        if self.schedules:
            yield "schedules", SCHEDULE_POLICIES[0]

    def _check_policy(self, field: str, policy: Policy, trials: dict[str, list[Trial]]) -> None:
        if isinstance(policy, str):
            names = (*CONSTANT_POLICIES, *SCHEDULE_POLICIES, *self.policies)
            if policy not in names:
                raise InputError(f"{field}: {unknown('policy', policy, names)}")
            for name, sizes in trials.items() if policy in SCHEDULE_POLICIES else ():
                if not all(trial.is_exact for trial in sizes):
                    raise InputError(
                        f"{field}: the best schedules need exact chances, and those of the design "
                        f"{name!r} are simulated"
                    )
            return
        for name, threshold in policy.items():
            if name not in self.designs:
                raise InputError(f"{field}: {unknown('design', name, self.designs)}")
            with naming(f"{field}.{name}"):
                for trial in trials[name]:
                    trial.check_threshold(threshold)
        for name in self.designs:
            if name not in policy:
                raise InputError(f"{field}: needs a threshold for the design {name!r}; inf bans it")

    def _check_registry(self, regulator: Regulator, trial: Trial) -> None:
        with naming('"registered" multiplies likelihood ratios'):
            trial.statistic.head_start(np.zeros(0))
            tables = [regulator.policy, *self.policies.values()]
            for table in (each for each in tables if isinstance(each, dict)):
                for name, threshold in table.items():
                    if not as_threshold(threshold).is_one_ratio_test:
                        raise InputError(
                            f"the threshold for {name!r} must be a ratio, not {threshold}"
                        )
            for sponsor in self.sponsors:
                for name in self.menu(sponsor):
                    if sponsor.attempts > 1 and self.designs[name].personal:
                        raise InputError(f"the design {name!r} is planned for a single attempt")

    @property
    def sponsor_count(self) -> int:
        return sum(sponsor.count for sponsor in self.sponsors)

    @property
    def firms_can_close(self) -> bool:
        limited = any(sponsor.capital < math.inf for sponsor in self.sponsors if sponsor.count)
        return limited or bool(self.market.turnover)

    def most_patients(self, one_trial: bool = False) -> int:
        """The most that can be seen of one drug in one attempt, counting a finite pilot."""
        tables = [policy for _, policy in self._written_policies() if isinstance(policy, dict)]
        largest = max(
            design.size * as_threshold(table.get(name, 1.0)).trials
            for name, design in self.designs.items()
            for table in ([{}] if one_trial else [{}, *tables])
        )
        pilots = [sponsor.pilot for sponsor in self.sponsors if sponsor.pilot < math.inf]
        return min(largest + int(max(pilots, default=0)), MOST_PATIENTS)

    def effects(self, patients: int = 2, near: float | None = None) -> Effects:
        """The table of effects, fine enough for the scenario's trials and for `patients`.

        It is finest where verdicts turn, and `near` an effect that was observed.
        """
        patients = max(patients, self.most_patients())
        return Effects(self.endpoint, self.stakes, self.drugs, self.truth, patients, near)

    def trials(self, design: Design, hypotheses: Hypotheses) -> list[Trial]:
        """A trial for each of a design's sizes."""
        statistic = None
        # Where any design has an allocation, all go patient by patient, to meet the same ones.
        by_patient = any(each.allocation for each in self.designs.values())
        if by_patient and design.allocation is None and design.size <= MOST_ALLOCATED:
            statistic = self.endpoint.allocated(ALTERNATION)
        listed = design.schedule()
        return [
            Trial(self.endpoint, design.chosen(size), statistic, hypotheses, listed)
            for size in design.sizes
        ]

    def informative_trial(self, patients: int, hypotheses: Hypotheses) -> Trial:
        """One look at all that this many patients say about the effect."""
        endpoint, n = self.endpoint.informative_part(patients)
        return Trial(endpoint, Fixed(n=n), hypotheses=hypotheses)

    def menu(self, sponsor: Sponsor) -> tuple[str, ...]:
        """The designs open to a sponsor, in its order of preference."""
        return sponsor.designs or tuple(self.designs)

    def group_names(self) -> list[str]:
        """A name for each group of sponsors: its kind, with its index if the kind recurs."""
        kinds = [sponsor.kind for sponsor in self.sponsors]
        return [f"{kind} {i}" if kinds.count(kind) > 1 else kind for i, kind in enumerate(kinds)]

    def beyond_one_shot(self) -> list[str]:
        """Where it goes beyond the game that can be solved."""
        first, sponsors = self.regulators[0], [each for each in self.sponsors if each.count]
        beyond = {
            "the other regulators": len(self.regulators) > 1,
            "that the regulator may break its word": first.keeps_word < 1,
            "that the regulator revises its announcement": type(first) is not Committed,
            "that sponsors learn from experience": any(
                sponsor.learner.kind != "announcement" for sponsor in sponsors
            ),
            "repeated attempts": any(sponsor.attempts > 1 for sponsor in sponsors),
            "that capital can run out": any(sponsor.capital < math.inf for sponsor in sponsors),
            "that firms are replaced": self.market.turnover is not None,
            "that sales depend on readers": self.market.sales == "readers",
        }
        return [what for what, applies in beyond.items() if applies]
