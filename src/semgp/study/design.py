"""What a study is to run."""

import functools
import itertools
import tomllib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
from sklearn.base import clone

from semgp.data.splits import input_groups
from semgp.data.training import flat_target, numeric_target, target_name
from semgp.errors import DataWarning, InputError, check_distinct, check_known
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.methods import METHODS, make_estimator
from semgp.files import PathLike
from semgp.model.encoding import as_frame
from semgp.parameters import Rule, check, whole
from semgp.tables.dataset import inputs_and_target
from semgp.tables.options import Reading
from semgp.tables.read import read_sheet

_PRESETS = {name: (name, dict[str, Any]()) for name in METHODS} | {
    "gsgp-standard": ("gsgp", {"replacement": "standard"})
}
# A list of these is one value. A list of anything else is several, each to be tried.
_LIST_VALUED = ("operators", "initial_formulas", "similarity", "output_range")
_RULES = {
    "runs": whole(1, 100_000),
    "seed": whole(0, 2**31),
    "test_size": Rule("a number between 0 and 1", lambda x: isinstance(x, float) and 0 < x < 1),
}

Table = tuple[pd.DataFrame, pd.Series]


@dataclass(frozen=True)
class Study:
    """Make one with `Study.of` or `Study.read`."""

    data: Mapping[str, Table]
    methods: Mapping[str, Any]
    runs: int
    seed: int
    test_size: float

    @classmethod
    def of(
        cls,
        data: Iterable[PathLike] | Mapping[str, Any],
        methods: Iterable[str] | Mapping[str, Any],
        settings: Mapping[str, Any] | None = None,
        runs: int = 30,
        seed: int = 0,
        test_size: float = 0.3,
        target: str | None = None,
        drop: Sequence[str] = (),
        reading: Mapping[str, Any] | None = None,
    ) -> Self:
        """`data` is files, or a mapping to files or pairs (X, y).

        In a file the target is the column `target`, or else the last that is not in `drop`.
        `reading` holds the keywords of `read_table`, such as `day_first`.

        `methods` is names, or a mapping from labels to names, to any scikit-learn regressor, or
        to settings with the name under "method". `settings` go to each named method that has
        them. A list of values makes a method for each.
        """
        check(locals(), _RULES)
        named = data if isinstance(data, Mapping) else _by_stem(data)
        labelled = methods if isinstance(methods, Mapping) else {name: name for name in methods}
        if not named or not labelled:
            raise InputError("a study needs at least one data set and one method")
        estimators, known = dict[str, Any](), set[str]()
        for label, method in labelled.items():
            estimators |= _expand(label, method, settings or {}, known)
        check_known("setting of these methods", settings or {}, sorted(known))
        check_known("reading option", reading or {}, vars(Reading()))
        read = functools.partial(_read, Reading(**reading or {}), target, drop)
        pairs = (x if isinstance(x, tuple) else read(Path(x)) for x in named.values())
        tables = dict(zip(named, itertools.starmap(_table, pairs), strict=True))
        return cls(tables, estimators, runs, seed, test_size)

    @classmethod
    def read(cls, path: PathLike, **changes: Any) -> Self:
        """From a TOML file with the arguments of `of`. Its data files are relative to it."""
        try:
            given = tomllib.loads(Path(path).read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"cannot read {path}: {error}") from None
        check_known(
            "entry of a study file",
            given,
            ["data", "methods", "settings", "target", "drop", "reading", *_RULES],
        )
        files, home = given.get("data", []), Path(path).parent
        if isinstance(files, Mapping):
            given["data"] = {label: home / name for label, name in files.items()}
        else:
            given["data"] = [home / name for name in ([files] if isinstance(files, str) else files)]
        merged = {x: given.get(x, {}) | changes.get(x, {}) for x in ("settings", "reading")}
        return cls.of(**{"methods": (), **given, **changes, **merged})


def _by_stem(paths: Iterable[PathLike]) -> dict[str, PathLike]:
    distinct = list(dict.fromkeys(paths))
    check_distinct("data files", (Path(path).stem for path in distinct))
    return {Path(path).stem: path for path in distinct}


def _read(reading: Reading, target: str | None, drop: Sequence[str], path: Path) -> Table:
    sheet = read_sheet(path, reading)
    X, y = inputs_and_target(sheet, path, target, drop=drop)
    for note in sheet.notes:
        warnings.warn(f"{path.name}: {note}", DataWarning, stacklevel=2)
    if y.dtype == "str":
        raise InputError(f"a study needs a numeric target, not {y.name!r} of {path}; set --target")
    return X, y


def _table(X: Any, y: Any) -> Table:
    X = as_frame(X)
    target = pd.Series(numeric_target(flat_target(y), target_name(y)), name=target_name(y))
    if len(X) != len(target) or target.count() < 4:
        raise InputError(f"a study needs 4 or more rows, and a cell of {target.name!r} for each")
    known = target.notna().to_numpy()
    X, target = X[known].reset_index(drop=True), target[known].reset_index(drop=True)
    if not input_groups(X).any():
        raise InputError(f"a study needs rows that differ in a column other than {target.name!r}")
    return X, target


def _expand(label: str, method: Any, common: Mapping[str, Any], known: set[str]) -> dict[str, Any]:
    """An estimator for each combination of settings. Adds the settings that it has to `known`."""
    if not isinstance(method, str | Mapping):
        if isinstance(method, FormulaEstimator):
            method.check_parameters()
        return {label: clone(method)}
    own = {"method": method} if isinstance(method, str) else dict(method)
    check_known("method", [preset := own.pop("method", label)], _PRESETS)
    name, fixed = _PRESETS[preset]
    accepted = make_estimator(name, "regression", {}).get_params().keys()
    known.update(accepted)
    settings = {key: value for key, value in common.items() if key in accepted} | fixed | own
    return {
        " ".join([label, *words]): make_estimator(name, "regression", settings | choice)
        for words, choice in _combinations(settings)
    }


def _combinations(settings: dict[str, Any]) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """Each choice from the settings that list several values, after its description."""
    keys = [k for k, x in settings.items() if isinstance(x, list | tuple) and k not in _LIST_VALUED]
    for values in itertools.product(*(settings[key] for key in keys)):
        choice = dict(zip(keys, values, strict=True))
        yield [f"{key}={value}" for key, value in choice.items()], choice
