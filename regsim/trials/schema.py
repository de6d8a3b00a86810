"""What every model shares: strict keys, fractions in quotes, and kinds that register themselves."""

import inspect
import math
import unicodedata
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_serializer,
    model_validator,
)
from pydantic.alias_generators import to_snake

from regsim.errors import InputError, unknown

MOST_PATIENTS = 2_000_000

T = TypeVar("T")


def number(value: Any) -> float:
    """A number, or a fraction such as "3/7", as a float."""
    try:
        parsed = float(Fraction(value) if isinstance(value, str) and "/" in value else value)
    except (ArithmeticError, TypeError, ValueError):
        parsed = math.nan
    if math.isnan(parsed) or isinstance(value, bool):
        raise InputError(f'must be a number or a fraction such as "3/7", not {value!r}')
    return parsed


def _whole_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError(f"must be a whole number, not {value!r}")
    return value


def _printable(text: str) -> str:
    if any(unicodedata.category(each) in ("Cc", "Cs") and each != "\n" for each in text):
        raise InputError(f"cannot hold control characters, as {text!r} does")
    return text


Text = Annotated[str, Field(max_length=500), AfterValidator(_printable)]
Prose = Annotated[str, Field(max_length=5000), AfterValidator(_printable)]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(number)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(number)]
Cost = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(number)]
Rate = Annotated[float, Field(gt=0, lt=1), BeforeValidator(number)]
Chance = Annotated[float, Field(ge=0, le=1), BeforeValidator(number)]
Whole = BeforeValidator(_whole_number)
Size = Annotated[int, Field(ge=1, le=MOST_PATIENTS), Whole]
Lean = Annotated[int, Field(ge=-1, le=1), Whole]
Seed = Annotated[int, Field(ge=0, lt=2**63), Whole]


class Model(BaseModel):
    """A frozen table of a scenario file, and the same thing in Python."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", ser_json_inf_nan="strings", defer_build=True
    )

    @model_validator(mode="wrap")
    @classmethod
    def _validate(cls, value: Any, handler: Callable[[Any], Self]) -> Self:
        if isinstance(value, Mapping):
            return cls._from_table(dict(value), handler)
        return handler(value)

    @classmethod
    def _from_table(cls, table: dict[str, Any], handler: Callable[[Any], Self]) -> Self:
        for key in table:
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return handler(table)

    @classmethod
    def parse(cls, value: Any, name: str = "") -> Self:
        """`value` as this model, whether it is one already or a dict of the same shape."""
        return value if isinstance(value, cls) else checked(cls.model_validate, value, name)

    def but(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        return self.parse(self.given() | changes)

    def given(self) -> dict[str, Any]:
        """The fields that were not left to their defaults."""
        return {key: value for key, value in self if key in self.model_fields_set}


class Kind(Model):
    """A model chosen by name.

    A direct subclass, such as `Design`, opens a registry. Each class below that enters it under
    its own name in kebab case, unless it is abstract or the name starts with an underscore.
    """

    tag: ClassVar[str] = "kind"
    kind: ClassVar[str] = ""
    default_kind: ClassVar[str | None] = None
    kinds: ClassVar[dict[str, type[Any]]]

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        if Kind in cls.__bases__:
            cls.kinds = {}
        elif not (cls.__name__.startswith("_") or inspect.isabstract(cls)):
            cls.kind = vars(cls).get("kind") or to_snake(cls.__name__).replace("_", "-")
            cls.kinds[cls.kind] = cls

    @classmethod
    def _from_table(cls, table: dict[str, Any], handler: Callable[[Any], Self]) -> Self:
        name = table.pop(cls.tag, cls.kind or cls.default_kind)
        if name == cls.kind != "":
            return super()._from_table(table, handler)
        choices = {kind: model for kind, model in cls.kinds.items() if issubclass(model, cls)}
        if name is None:
            keys = [cls.tag, *(key for model in choices.values() for key in model.model_fields)]
            if strays := [key for key in table if key not in keys]:
                raise unknown("key", strays[0], dict.fromkeys(keys))
            raise InputError(f"needs a {cls.tag!r}; choose from {', '.join(choices)}")
        if not isinstance(name, str) or name not in choices:
            raise unknown(cls.tag, name, choices)
        return choices[name].model_validate(table)

    @model_serializer
    def _as_table(self) -> dict[str, Any]:
        return {self.tag: self.kind} | dict(self)


def users_kinds() -> list[type[Kind]]:
    """The kinds that were defined outside regsim."""
    kinds = (each for base in Kind.__subclasses__() for each in base.kinds.values())
    return [each for each in kinds if not each.__module__.startswith("regsim.")]


def checked(validate: Callable[[Any], T], value: Any, name: str = "") -> T:
    """Validate `value`, and report its first fault as one InputError."""
    try:
        return validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
    except InputError as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from None
    if fault["type"] == "value_error":
        cause = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        cause = "is required"
    elif fault["type"] in ("model_type", "dict_type"):
        cause = f"should be a table, not {fault['input']!r}"
    elif fault["type"] == "too_short":
        cause = "cannot be empty"
    else:
        demand = fault["msg"].removeprefix("Input ").replace("valid tuple", "list")
        cause = f"{demand}, not {fault['input']!r}"
    field = ".".join(str(part) for part in (name, *fault["loc"]) if part != "")
    raise InputError(f"{field}: {cause}" if field else cause)


def validator(annotation: Any) -> Callable[[Any], Any]:
    """The function that validates one value of an annotated type."""
    return TypeAdapter(annotation, config=ConfigDict(defer_build=True)).validate_python
