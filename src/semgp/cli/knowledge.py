"""The options of `semgp fit` that say what the user already knows."""

import re
from typing import Annotated, Any, NamedTuple

import typer

from semgp.errors import InputError


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


Formula = Annotated[
    str | None,
    _option("TEXT", "Fit exactly this, such as 'Vm*conc/(K + conc)', beside the search."),
]
Starts = Annotated[list[str] | None, _option("NAME=VALUE", "A parameter's start.", "--start")]
Bounds = Annotated[list[str] | None, _option("NAME=LOW:HIGH", "Its bounds; either may be empty.")]
Template = Annotated[
    str | None, _option("TEXT", "Fill in the unknown functions of, say, 'f(T)*g(P) + c*x'.")
]
Sigma = Annotated[str | None, _option("COLUMN", "The target's error bars.")]
PerGroup = Annotated[str | None, _option("COLUMN", "Give each of its groups its own constants.")]
Units = Annotated[list[str] | None, _option("COLUMN=UNIT", "A column's unit, or the target's.")]
TargetUnits = Annotated[str | None, _option("UNIT", "The target's unit.")]
Functions = Annotated[
    list[str] | None, _option("F(U)=TEXT", "Your own, such as 'hill(u)=u/(1 + u)'.", "--function")
]


class Knowledge(NamedTuple):
    formula: str | None
    starts: list[str] | None
    bounds: list[str] | None
    template: str | None
    per_group: str | None
    units: list[str] | None
    target_units: str | None
    functions: list[str] | None

    def settings(self) -> dict[str, Any]:
        """As the estimators take them, without those that were not given."""
        if (self.starts or self.bounds) and not self.formula:
            raise InputError("--start and --bounds are for the parameters of a --formula")
        bounds = _pairs(self.bounds, "--bounds K=0:10")
        settings = {
            "start": {name: _number(x) for name, x in _pairs(self.starts, "--start K=0.1").items()},
            "bounds": {name: _interval(text) for name, text in bounds.items()},
            "template": self.template,
            "per_group": self.per_group,
            "units": _pairs(self.units, "--units length=m"),
            "target_units": self.target_units,
            "functions": _pairs(self.functions, "--function 'hill(u)=u/(1 + u)'", splits=False),
        }
        return {name: value for name, value in settings.items() if value}

    @property
    def target(self) -> str | None:
        """As in rate = Vm*conc/(K + conc)."""
        found = re.match(r"\s*(?:`([^`]+)`|(\w+))\s*=", self.formula or self.template or "")
        return found and (found[1] or found[2])

    @property
    def words(self) -> set[str]:
        """What may be the columns that it reads."""
        return {
            x.strip("`") for x in re.findall(r"`[^`]+`|\w+", self.formula or self.template or "")
        }


def _pairs(texts: list[str] | None, example: str, splits: bool = True) -> dict[str, str]:
    """An option may be repeated, or hold several pairs with commas between."""
    parts = [
        x for text in texts or () for x in (re.split(r",(?=[^,]*=)", text) if splits else [text])
    ]
    if faulty := [part for part in parts if "=" not in part]:
        raise InputError(f"cannot read {faulty[0]!r:.60}; write it as in {example}")
    return {name.strip(): text.strip() for name, _, text in (x.rpartition("=") for x in parts)}


def _interval(text: str) -> tuple[float | None, ...]:
    if len(ends := re.split(r"[:,]", text.strip("()[]"))) != 2:
        raise InputError(f"bounds are written as 0:10, or as 0: for no upper one, not {text!r:.40}")
    return tuple(_number(end) if end.strip() not in ("", "None") else None for end in ends)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{text!r:.40} is not a number") from None
