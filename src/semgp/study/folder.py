"""A study's folder. Each finished run is stored at once, so a killed study loses none."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from semgp.data.splits import input_groups
from semgp.documents import read_document
from semgp.errors import InputError
from semgp.files import write_atomically
from semgp.study.design import Study
from semgp.study.manifest import Manifest, differences, manifest_of
from semgp.study.revisions import SPLIT_REVISION, revision_of
from semgp.study.trial import Result, Trial
from semgp.tables.write import in_full, to_csv

FORMAT, VERSION = "semgp-study", 2


class _Revisions(NamedTuple):
    """Those that a stored run was made with."""

    method: int
    split: int


class Folder:
    """Opening one checks that it holds this study or none, and writes nothing."""

    def __init__(self, path: Path, study: Study) -> None:
        self.path, self._study, self._manifest = path, study, manifest_of(study)
        self._other_revisions: dict[str, int] = {}
        self._has_other_splits = False
        if (path / "study.json").exists():
            read_document(path / "study.json", FORMAT, VERSION, self._take_over)
        elif path.exists() and any(not entry.name.startswith(".") for entry in path.iterdir()):
            raise InputError(f"{path} is not empty and holds no study; choose another folder")

    def outdated(self, trials: Iterable[Trial]) -> list[str]:
        """How stored runs differ from what these trials would give now, a sentence for each way."""
        pairs = dict.fromkeys((trial.dataset, trial.method) for trial in trials)
        methods = {method for _, method in pairs}
        found = [
            f"{self.path} holds runs of {method!r} at revision {revision}, and this semgp has "
            f"revision {revision_of(self._study.methods[method])}"
            for method, revision in self._other_revisions.items()
            if method in methods
        ]
        if self._has_other_splits and any(map(self._has_repeats, {name for name, _ in pairs})):
            found.append(
                f"{self.path} holds runs that were trained and tested on rows with equal inputs, "
                "which this semgp keeps on one side"
            )
        return found

    def prepare(self, pending: Iterable[Trial]) -> None:
        """Make ready to store these runs, unless they would mix with those of another revision."""
        if reasons := self.outdated(pending):
            raise InputError(f"{reasons[0]}; choose another folder to run the study afresh")
        self.path.mkdir(parents=True, exist_ok=True)
        document = {"format": FORMAT, "version": VERSION, **self._manifest}
        write_atomically(self.path / "study.json", json.dumps(document, indent=1))
        for name in ("runs", "histories"):
            (self.path / name).mkdir(exist_ok=True)

    def has(self, trial: Trial) -> bool:
        return self._file("runs", trial, ".json").exists()

    def store(self, result: Result) -> None:
        """Write a run. Its history goes first, as its own file marks it as done."""
        if result.history is not None:
            write_atomically(self._file("histories", result.trial, ".csv"), to_csv(result.history))
        facts = {name: getattr(result, name) for name in ("train_rmse", "test_rmse", "seconds")}
        size = result.size and in_full(result.size)
        revision = self._manifest["revisions"][result.trial.method]
        facts |= {"size": size, "revision": revision, "split_revision": SPLIT_REVISION}
        document = {"format": FORMAT, "version": VERSION, **facts}
        write_atomically(self._file("runs", result.trial, ".json"), json.dumps(document))

    def load(self, trial: Trial) -> Result:
        def read(facts: Any) -> Result:
            size = facts["size"] and int(Decimal(facts["size"]))
            return Result(trial, facts["train_rmse"], facts["test_rmse"], size, facts["seconds"])

        return read_document(self._file("runs", trial, ".json"), FORMAT, VERSION, read)

    def history(self, trial: Trial) -> pd.DataFrame | None:
        """A run's history, with sizes as text: they may be too large for any machine number."""
        path = self._file("histories", trial, ".csv")
        if not path.exists():
            return None
        return pd.read_csv(path, dtype={"size": object, "mean_size": object})

    def _take_over(self, held: Manifest) -> None:
        """Check a stored manifest against the study, and find the runs of other revisions."""
        if held["version"] == 1:
            held["revisions"] = dict.fromkeys(held["methods"], 1)
        if changed := differences(held, self._study):
            raise InputError(
                f"{self.path} holds a study with other {changed[0]}; choose another folder"
            )
        for dataset, method in itertools.product(self._study.data, self._study.methods):
            for stored in self._stored_revisions(dataset, method):
                if stored.split != SPLIT_REVISION and self._has_repeats(dataset):
                    self._has_other_splits = True
                if stored.method != revision_of(self._study.methods[method]):
                    self._other_revisions[method] = stored.method
        for method in self._other_revisions:  # The manifest must go on describing those runs.
            for entry in ("methods", "revisions"):
                self._manifest[entry][method] = held[entry][method]

    def _stored_revisions(self, dataset: str, method: str) -> set[_Revisions]:
        """Those of every run in the folder, also beyond the number now asked for."""

        def read(facts: Any) -> _Revisions:
            if facts["version"] == 1:
                return _Revisions(method=1, split=1)
            return _Revisions(facts["revision"], facts["split_revision"])

        paths = (self.path / "runs").glob(f"{file_name(dataset, method)}-*.json")
        return {read_document(path, FORMAT, VERSION, read) for path in paths}

    def _has_repeats(self, dataset: str) -> bool:
        X, _ = self._study.data[dataset]
        return bool(input_groups(X).max() + 1 < len(X))

    def _file(self, kind: str, trial: Trial, ending: str) -> Path:
        return self.path / kind / f"{file_name(trial.dataset, trial.method)}-{trial.run}{ending}"


def file_name(*names: str) -> str:
    """A name that is readable, safe on any system, and distinct for distinct names."""
    readable = re.sub(r"[^A-Za-z0-9.=]+", "_", " ".join(names))[:100].lstrip(".")
    return f"{readable}-{hashlib.sha256(repr(names).encode()).hexdigest()[:6]}"
