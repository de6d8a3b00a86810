"""The effects that new drugs have: as every player knows them, and as they really are."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from regsim.errors import InputError
from regsim.trials.priors import Prior
from regsim.trials.schema import Chance, Model, Number, Positive


class Weighted(Model):
    value: Number
    weight: Positive = 1.0


def _weighted(item: Any) -> Any:
    if isinstance(item, list | tuple) and len(item) == 2:
        return {"value": item[0], "weight": item[1]}
    return item if isinstance(item, Mapping | Model) else {"value": item}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


WeightedValues = Annotated[
    tuple[Annotated[Weighted, BeforeValidator(_weighted)], ...],
    Field(min_length=1, max_length=100),
    BeforeValidator(_listed),
]
"""A number, or a list of numbers, of pairs (value, weight), or of tables."""


class Component(Model):
    """One part of a mixture: a single effect, or a prior whose keys stand beside `weight`."""

    weight: Positive = 1.0
    value: Number | None = None
    prior: Prior | None = None

    @property
    def effect(self) -> float | Prior:
        effect = self.value if self.prior is None else self.prior
        assert effect is not None
        return effect

    @classmethod
    def _from_table(cls, table: dict[str, Any], handler: Callable[[Any], Self]) -> Self:
        if isinstance(table.get("prior"), str):
            own = {key: table.pop(key) for key in ("weight", "value") if key in table}
            table = own | {"prior": Prior.parse(table)}
        return super()._from_table(table, handler)

    @model_validator(mode="after")
    def _one_effect(self) -> Self:
        if (self.value is None) == (self.prior is None):
            raise InputError("give either 'value' or 'prior'")
        return self

    @model_serializer
    def given(self) -> dict[str, Any]:
        if self.prior is None:
            return {"weight": self.weight, "value": self.value}
        return {"weight": self.weight} | self.prior.model_dump()


def _component(item: Any) -> Any:
    return {"prior": item} if isinstance(item, Prior) else _weighted(item)


Mixture = Annotated[
    tuple[Annotated[Component, BeforeValidator(_component)], ...],
    Field(min_length=1, max_length=100),
    BeforeValidator(_listed),
]


class Drugs(Model):
    """The spread of effects among new drugs, which every player knows."""

    effects: Mixture
    worthwhile: Number | None = None
    """A drug works if its effect is strictly better than this. By default, the null."""
    utility: Literal["fixed", "proportional"] = "fixed"
    """Whether an approval is worth the same for any effect, or its distance from `worthwhile`."""


def worthwhile_effect(given: float | None, null: float) -> float:
    """What a drug has to beat. It takes plain numbers, as a stored result has nothing else."""
    return null if given is None else given


class Truth(Model):
    """How drugs really behave. Players never see this. What is left out is as they assume."""

    effective: WeightedValues | None = None
    ineffective: WeightedValues | None = None
    share: Chance | None = None
    """The real share of drugs that work."""
    effects: Mixture | None = None
    """In place of the three keys above, the whole spread."""

    @property
    def is_by_side(self) -> bool:
        """Whether it speaks of the drugs that work and the others apart."""
        return bool(self.effective or self.ineffective or self.share is not None)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.effects and self.is_by_side:
            raise InputError("give either 'effects', or any of effective, ineffective and share")
        return self
