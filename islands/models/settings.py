"""The values that a model's settings may take. A constructor declares them in its annotations."""

from collections.abc import Callable, Mapping
from inspect import signature
from numbers import Integral
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np

from islands.errors import DataError, is_number, unknown

MAX_WIDTH = 4096
MAX_MEMBERS = 100


class Allowed(NamedTuple):
    wording: str
    holds: Callable[[Any], bool]


def whole_number(lowest: int, highest: int, step: int = 1) -> Allowed:
    def holds(value: Any) -> bool:
        return is_number(value) and isinstance(value, Integral) and int(value) in range(lowest, highest + 1, step)

    return Allowed(f"a {'whole number' if step == 1 else f'multiple of {step}'} from {lowest} to {highest:,}", holds)


def or_none(allowed: Allowed) -> Allowed:
    return Allowed(f"None or {allowed.wording}", lambda value: value is None or allowed.holds(value))


FLAG = Allowed("True or False", lambda value: isinstance(value, bool | np.bool_))
WIDTH = whole_number(1, MAX_WIDTH)
MEMBERS = whole_number(1, MAX_MEMBERS)
SEED = whole_number(0, 2**63 - 1)
SHARE = Allowed("a number from 0 to 1", lambda value: is_number(value) and 0 <= value <= 1)
SAMPLES = whole_number(1, 10_000)

Share = Annotated[float, SHARE]
ShareOrDefault = Annotated[float | None, or_none(SHARE)]
Samples = Annotated[int, SAMPLES]
Weight = Annotated[float, Allowed("a number from 0 to 1,000,000", lambda value: is_number(value) and 0 <= value <= 1e6)]
Steps = Annotated[int, whole_number(1, 10_000)]
Width = Annotated[int, WIDTH]
WidthOrDefault = Annotated[int | None, or_none(WIDTH)]


def allowed_by(annotation: Any) -> Allowed:
    """What an annotation admits: one of the types above, a `Literal`, or a plain type."""
    if get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    if get_origin(annotation) is Literal:
        names = get_args(annotation)
        return Allowed(f"one of {', '.join(map(repr, names))}", lambda value: isinstance(value, str) and value in names)
    plain = {bool: FLAG, float: Allowed("a number", is_number)}
    return plain.get(annotation) or Allowed(f"of type {annotation}", lambda value: isinstance(value, annotation))


def check(name: str, value: Any, allowed: Allowed) -> None:
    if not allowed.holds(value):
        raise DataError(f"{name} must be {allowed.wording}, not {value!r}")


def defaults_of(kind: type) -> dict[str, Any]:
    """A model's settings are its constructor's arguments, apart from the shape."""
    return {name: parameter.default for name, parameter in signature(kind).parameters.items() if name != "shape"}


def check_settings(kind: type, settings: Mapping[str, Any]) -> None:
    """Refuse a setting that this model lacks, or whose value has the wrong type or range."""
    annotations = get_type_hints(kind.__init__, include_extras=True)  # type: ignore[misc]
    allowed = {name: allowed_by(annotations.get(name, object)) for name in defaults_of(kind)}
    allowed |= {"members": MEMBERS, "holds_out": FLAG}
    for name, value in settings.items():
        if name not in allowed:
            raise DataError(unknown("setting", name, allowed))
        check(name, value, allowed[name])
