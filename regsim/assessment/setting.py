"""What real data are judged against: from a scenario, from the arguments, or from both."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from regsim.assessment.evidence import Evidence, NearlyNormal
from regsim.assessment.published import Estimates
from regsim.assessment.samples import Samples
from regsim.errors import InputError, naming, unknown
from regsim.game.game import Game
from regsim.game.policies import Policies
from regsim.scenario.drugs import Drugs
from regsim.scenario.effects import Effects
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.scenario.readers import Bayesian, Bettor, Frequentist, Reader
from regsim.scenario.stakes import Stakes
from regsim.trials.beliefs import Hypotheses
from regsim.trials.designs import Design
from regsim.trials.endpoints import Binary, Endpoint, Rates
from regsim.trials.priors import Prior
from regsim.trials.schema import checked, number
from regsim.trials.simulation import check_threshold
from regsim.trials.sponsor_type import ANY_SPONSOR, SponsorType
from regsim.trials.statistics.scores import Scores
from regsim.trials.thresholds import ThresholdLike, as_threshold

EVEN_STAKES = Stakes(prior_effective=0.5, loss_ratio=1)
USUAL_READERS: list[Reader] = [kind(name=kind.kind) for kind in (Bayesian, Frequentist, Bettor)]
JZS_SCALE = 0.5**0.5
DEFAULT_PRIOR = {"prior": "cauchy", "scale": JZS_SCALE}


class Case(NamedTuple):
    regulator: str | None
    name: str | None
    design: Design | None
    threshold: ThresholdLike | None
    sponsor: SponsorType = ANY_SPONSOR


class Setting:
    def __init__(
        self, endpoint: Any, design: Any, threshold: Any, scenario: ScenarioLike | None,
        stakes: Mapping[str, Any] | None, better: Any,
    ) -> None:  # fmt: skip
        self.design, self._scenario = design, None
        self._threshold = (
            None if threshold is None else checked(check_threshold, threshold, "threshold")
        )
        self.stakes, self.readers = EVEN_STAKES, USUAL_READERS
        self.baseline = 0.0
        """For t, the mean that is tested, since its endpoint always tests 0."""
        self._endpoint = self._given(endpoint, better)
        if scenario is not None:
            changes = {f"stakes.{key}": value for key, value in dict(stakes or {}).items()}
            if isinstance(self._endpoint, dict):
                changes |= {f"endpoint.{key}": value for key, value in self._endpoint.items()}
            else:
                changes["endpoint"] = self._endpoint
            self._scenario = found = read_scenario(scenario, changes)
            self._endpoint, self.stakes = found.endpoint, found.stakes
            taken = {label for reader in found.readers for label in (reader.kind, reader.name)}
            self.readers = [*found.readers, *(r for r in USUAL_READERS if r.kind not in taken)]
        elif stakes:
            self.stakes = Stakes.parse(dict(EVEN_STAKES) | dict(stakes), "stakes")
        self.yes_or_no = isinstance(self._endpoint, Binary | Rates) or _are_rates(self._endpoint)

    def _given(self, endpoint: Any, better: Any) -> Endpoint | dict[str, Any]:
        """An endpoint with no kind is to be completed from the scenario, or else from the data."""
        side = {} if better is None else {"better": better}
        if not isinstance(endpoint, Mapping | None):
            endpoint = Endpoint.parse(endpoint, "endpoint")
            return endpoint.but(**side) if side else endpoint
        table = dict(endpoint or {}) | side
        return self._parsed(table) if "kind" in table else table

    def _parsed(self, table: dict[str, Any]) -> Endpoint:
        """With unknown sd, a prior is of standard deviations from the null, wherever that is."""
        if table.get("sd") == "unknown" and isinstance(table.get("alternative"), Mapping | Prior):
            self.baseline = checked(number, table.get("null", 0), "endpoint.null")
            table = table | {"null": 0}
        return Endpoint.parse(table, "endpoint")

    @property
    def declares_outcome(self) -> bool:
        """Whether the endpoint says what kind of outcome to expect, or the data must show it."""
        given = self._endpoint
        return isinstance(given, Endpoint) or self.yes_or_no or "sd" in given

    @property
    def declares_kind(self) -> bool:
        return isinstance(self._endpoint, Endpoint)

    def expect(self, yes_or_no: bool) -> None:
        """Take note of what the data hold, where their form shows it."""
        if isinstance(self._endpoint, Endpoint) and yes_or_no != self.yes_or_no:
            held = "successes" if yes_or_no else "means"
            raise InputError(f"data: {held} do not fit a {self._endpoint.kind} endpoint")
        self.yes_or_no = yes_or_no

    def endpoint(self, data: Samples | Estimates) -> Endpoint:
        if isinstance(self._endpoint, Endpoint):
            return self._endpoint
        if isinstance(data, Estimates):
            return self._parsed(_for_estimates(self._endpoint, data))
        return self._parsed(_for_samples(self._endpoint, data.arms, self.yes_or_no))

    def knows_side(self, endpoint: Endpoint) -> bool:
        """Whether anything says which side is good. Data cannot: a high score may be bad."""
        if self._scenario is not None or isinstance(endpoint.alternative, float):
            return True
        return "better" in endpoint.model_fields_set

    @property
    def drugs(self) -> Drugs | None:
        return self._scenario.drugs if self._scenario else None

    def effects(self, evidence: Evidence) -> Effects | None:
        """With `[drugs]`, the table of effects, fine enough for the quantiles of a posterior."""
        if self._scenario is None or self.drugs is None:
            return None
        patients = float(evidence.n)
        if isinstance(evidence, NearlyNormal):  # a published error may be smaller than n implies
            planned = self._scenario.endpoint.statistic()
            assert isinstance(planned, Scores)
            per_thousand = planned.scale.information(np.array([1000]))[0]
            patients = max(patients, 1000 * evidence.information / per_thousand)
        return self._scenario.effects(int(min(16 * patients, 1e12)), evidence.estimate.value)

    def hypotheses(self, effects: Effects | None) -> Hypotheses:
        if effects is not None:
            return effects.hypotheses
        assert self.stakes.prior_effective is not None
        return Hypotheses(self.stakes.prior_effective)

    def cases(self) -> list[Case]:
        """Each pairing of a regulator and a design to judge the data by."""
        scenario, design, threshold = self._scenario, self.design, self._threshold
        if isinstance(design, str) and (scenario is None or design not in scenario.designs):
            if scenario is None:
                raise InputError(
                    f'design: with no scenario, write a table: {{ kind = "{design}", … }}'
                )
            raise unknown("design", design, scenario.designs)
        if scenario is None or not isinstance(design, str | None):
            design = None if design is None else Design.parse(design, "design")
            if design is not None and design.personal and self.drugs:
                raise InputError(
                    f"design: with [drugs], the {design.kind} design depends on the sponsors, so "
                    "put it in the scenario and give its name"
                )
            if design is not None and threshold is not None:
                with naming("threshold"):
                    design.check_threshold(as_threshold(threshold))
            return [Case(None, design and design.kind, design, threshold)]
        policies: dict[str | None, Any] = {None: [threshold] * len(scenario.designs)}
        game = Game(scenario)
        if threshold is None:
            named = Policies(game)
            policies = {each.name: named.thresholds(each.policy) for each in scenario.regulators}
        return [
            Case(
                regulator,
                name,
                scenario.designs[name],
                needed,
                next(iter(game.planners(game.names.index(name)))),
            )
            for regulator, thresholds in policies.items()
            for name, needed in zip(scenario.designs, thresholds, strict=True)
            if design in (None, name)
        ]


def _are_rates(endpoint: Endpoint | dict[str, Any]) -> bool:
    """With no sd, a null strictly between 0 and 1 can only be a rate."""
    if isinstance(endpoint, Endpoint) or "sd" in endpoint or "null" not in endpoint:
        return False
    return "alternative" in endpoint and 0 < checked(number, endpoint["null"], "endpoint.null") < 1


def _for_samples(given: dict[str, Any], arms: int, yes_or_no: bool) -> dict[str, Any]:
    if yes_or_no:
        return {"kind": "binary" if arms == 1 else "rates"} | given
    table = {"kind": "normal", "null": 0, "sd": "unknown", "arms": arms} | given
    if table["sd"] != "unknown" and "alternative" not in table:
        raise InputError("alternative: is required with a known sd; give a mean or a prior")
    return {"alternative": DEFAULT_PRIOR} | table


def _for_estimates(given: dict[str, Any], estimates: Estimates) -> dict[str, Any]:
    if _are_rates(given):
        return {"kind": "rates"} | given
    if _are_ratios(given, estimates):
        return {"kind": "survival"} | given
    if "sd" in given or ("alternative" not in given and len(estimates.trials) == 1):
        return _for_samples(given, arms=2, yes_or_no=False)
    # The alternative is in the estimate's units. This sd gives two equal arms their precision.
    _, errors = estimates.on_scale(logged=False)
    sd = math.sqrt(estimates.sizes.sum() / 4 / (errors**-2).sum())
    prior = DEFAULT_PRIOR | {"scale": JZS_SCALE * sd}
    return _for_samples({"sd": sd, "alternative": prior} | given, arms=2, yes_or_no=False)


def _are_ratios(given: dict[str, Any], estimates: Estimates) -> bool:
    """Ratios and differences have other nulls, so a doubt between them is never guessed at."""
    values = [
        checked(number, given[key], f"endpoint.{key}")
        for key in ("null", "alternative")
        if key in given and not isinstance(given[key], Mapping | Prior)
    ]
    has_prior = isinstance(given.get("alternative"), Mapping | Prior)
    if "sd" in given or has_prior or any(value <= 0 for value in values):
        return False
    if 1 in values and "null" in given:
        return True
    if (are_ratios := estimates.are_ratios()) is None:
        if "null" in given:
            hint = "give --sd for a difference, or a scenario with a survival endpoint for a ratio"
        else:
            hint = "give --null 1 for a ratio, or --null 0 for a difference"
        raise InputError(f"null: nothing says what kind of estimate this is; {hint}")
    return are_ratios
