"""What real data are judged against: from a scenario, from the arguments, or from both."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from regsim.assessment.samples import Samples
from regsim.errors import InputError, naming, unknown
from regsim.game.game import Game
from regsim.game.optimiser import Optimiser
from regsim.scenario.files import ScenarioLike, read_scenario
from regsim.scenario.readers import Bayesian, Bettor, Frequentist, Reader
from regsim.scenario.stakes import Stakes
from regsim.trials.designs import Design
from regsim.trials.endpoints import Binary, Endpoint, Rates
from regsim.trials.schema import checked, number
from regsim.trials.simulation import check_threshold
from regsim.trials.sponsor_type import ANY_SPONSOR, SponsorType
from regsim.trials.thresholds import ThresholdLike, as_threshold

EVEN_STAKES = Stakes(prior_effective=0.5, loss_ratio=1)
USUAL_READERS: list[Reader] = [kind(name=kind.kind) for kind in (Bayesian, Frequentist, Bettor)]
DEFAULT_PRIOR = {"prior": "cauchy", "scale": 0.5**0.5}


class Case(NamedTuple):
    regulator: str | None
    name: str | None
    design: Design | None
    threshold: ThresholdLike | None
    motive: SponsorType = ANY_SPONSOR


class Setting:
    def __init__(
        self, endpoint: Any, design: Any, threshold: Any, scenario: ScenarioLike | None,
        stakes: Mapping[str, Any] | None,
    ) -> None:  # fmt: skip
        self._design, self._scenario = design, None
        self._threshold = (
            None if threshold is None else checked(check_threshold, threshold, "threshold")
        )
        self.stakes, self.readers = EVEN_STAKES, USUAL_READERS
        # An endpoint with no kind is completed from the scenario, or else from the data.
        partial = endpoint is None or (isinstance(endpoint, Mapping) and "kind" not in endpoint)
        self._endpoint = dict(endpoint or {}) if partial else Endpoint.parse(endpoint, "endpoint")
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

    @property
    def declares_outcome(self) -> bool:
        """Whether the endpoint says what kind of outcome to expect, or the data must show it."""
        given = self._endpoint
        return isinstance(given, Endpoint) or self.yes_or_no or "sd" in given

    def expect(self, yes_or_no: bool) -> None:
        """Take note of what the data hold, where their form shows it."""
        if isinstance(self._endpoint, Endpoint) and yes_or_no != self.yes_or_no:
            held = "successes" if yes_or_no else "means"
            raise InputError(f"data: {held} do not fit a {self._endpoint.kind} endpoint")
        self.yes_or_no = yes_or_no

    def endpoint(self, samples: Samples) -> tuple[Endpoint, float]:
        """The endpoint, and for t the mean that is tested, since its endpoint always tests 0."""
        if isinstance(self._endpoint, Endpoint):
            return self._endpoint, 0.0
        if self.yes_or_no:
            kind = "binary" if samples.arms == 1 else "rates"
            return Endpoint.parse({"kind": kind} | self._endpoint, "endpoint"), 0.0
        table = {
            "kind": "normal",
            "null": 0,
            "sd": "unknown",
            "arms": samples.arms,
        } | self._endpoint
        baseline = 0.0
        if table["sd"] == "unknown" and "alternative" not in table:
            baseline = checked(number, table["null"], "endpoint.null")
            table |= {"null": 0, "alternative": DEFAULT_PRIOR}
        elif "alternative" not in table:
            raise InputError("alternative: is required with a known sd; give a mean or a prior")
        return Endpoint.parse(table, "endpoint"), baseline

    def sides(self, endpoint: Endpoint) -> int:
        policy = self._scenario.regulators[0].policy if self._scenario else {}
        if self._threshold is not None or isinstance(policy, str):
            return endpoint.sides(self._threshold)
        named = [t for name, t in policy.items() if self._design in (None, name)]
        return max(map(endpoint.sides, named), default=endpoint.sides())

    def cases(self, endpoint: Endpoint) -> list[Case]:
        """Each pairing of a regulator and a design to judge the data by."""
        scenario, design, threshold = self._scenario, self._design, self._threshold
        if isinstance(design, str) and (scenario is None or design not in scenario.designs):
            if scenario is None:
                raise InputError(
                    f'design: with no scenario, write a table: {{ kind = "{design}", … }}'
                )
            raise unknown("design", design, scenario.designs)
        if scenario is None or not isinstance(design, str | None):
            design = None if design is None else Design.parse(design, "design")
            if design is not None and threshold is not None:
                with naming("threshold"):
                    design.check_threshold(as_threshold(threshold))
            return [Case(None, design and design.kind, design, threshold)]
        policies: dict[str | None, Any] = {None: [threshold] * len(scenario.designs)}
        if threshold is None:
            optimiser = Optimiser(Game(scenario))
            policies = {
                each.name: optimiser.thresholds(each.policy) for each in scenario.regulators
            }
        return [
            Case(
                regulator, name, scenario.designs[name], needed, next(iter(scenario.motives(name)))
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
