"""A study's folder. Each finished run is stored at once, so a killed study loses none."""

import hashlib
import json
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd

from semgp.documents import read_document
from semgp.errors import InputError
from semgp.files import write_atomically
from semgp.study.design import Study
from semgp.study.trial import Result, Trial
from semgp.tables.write import in_full, to_csv

FORMAT, VERSION = "semgp-study", 1


class Folder:
    def __init__(self, path: Path, study: Study) -> None:
        self.path, identity, manifest = path, study.identity(), path / "study.json"
        path.mkdir(parents=True, exist_ok=True)
        if manifest.exists():
            held = read_document(manifest, FORMAT, VERSION, dict)
            if changed := [name for name in identity if held.get(name) != identity[name]]:
                raise InputError(
                    f"{path} holds a study with other {changed[0]}; choose another folder"
                )
        elif any(not entry.name.startswith(".") for entry in path.iterdir()):
            raise InputError(f"{path} is not empty and holds no study; choose another folder")
        write_atomically(
            manifest, json.dumps({"format": FORMAT, "version": VERSION, **identity}, indent=1)
        )
        for name in ("runs", "histories"):
            (path / name).mkdir(exist_ok=True)

    def has(self, trial: Trial) -> bool:
        return self._file("runs", trial, ".json").exists()

    def store(self, result: Result) -> None:
        """The history goes first: the run's own file marks it as done."""
        if result.history is not None:
            write_atomically(self._file("histories", result.trial, ".csv"), to_csv(result.history))
        facts = {name: getattr(result, name) for name in ("train_rmse", "test_rmse", "seconds")}
        size = result.size and in_full(result.size)
        document = {"format": FORMAT, "version": VERSION, "size": size, **facts}
        write_atomically(self._file("runs", result.trial, ".json"), json.dumps(document))

    def load(self, trial: Trial) -> Result:
        def read(facts: Any) -> Result:
            size = facts["size"] and int(Decimal(facts["size"]))
            return Result(trial, facts["train_rmse"], facts["test_rmse"], size, facts["seconds"])

        return read_document(self._file("runs", trial, ".json"), FORMAT, VERSION, read)

    def history(self, trial: Trial) -> pd.DataFrame | None:
        """Sizes stay as text, as they may be too large for any machine number."""
        path = self._file("histories", trial, ".csv")
        if not path.exists():
            return None
        return pd.read_csv(path, dtype={"size": object, "mean_size": object})

    def _file(self, kind: str, trial: Trial, ending: str) -> Path:
        return self.path / kind / f"{file_name(trial.dataset, trial.method)}-{trial.run}{ending}"


def file_name(*names: str) -> str:
    """Readable, safe on any system, and distinct for distinct names."""
    readable = re.sub(r"[^A-Za-z0-9.=]+", "_", " ".join(names))[:100].lstrip(".")
    return f"{readable}-{hashlib.sha256(repr(names).encode()).hexdigest()[:6]}"
