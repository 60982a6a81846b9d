"""A current ABC, as a peer and an outside check. It is yosys-abc, or what `ABC` names."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from semgp.logic import Circuit, TruthTable

PROGRAM = os.environ.get("ABC", "yosys-abc")
MAP_TO_ANY_GATE = "strash; dch; if -K 2 -a; mfs2 -a; print_stats; " * 3


def abc(script: str, timeout: float = 600) -> str:
    try:
        done = subprocess.run([PROGRAM, "-q", script], capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired as late:
        return (late.stdout or b"").decode()
    return done.stdout.decode()


def reader(source: Path | TruthTable, folder: str) -> str:
    if isinstance(source, Path):
        return f"read {source}"
    order = (source.inputs @ [1 << k for k in range(source.inputs.shape[1])]).argsort()[::-1]
    lines = ("".join(map(str, column)) for column in source.outputs[order].T)
    Path(folder, "spec.truth").write_text("\n".join(lines) + "\n")
    return f"read_truth -xf {folder}/spec.truth"


def peer(source: Path | TruthTable, seconds: float) -> dict[str, int]:
    """Its fewest ANDs, and gates of any kind. The searches get the time, and the rest comes free.

    A table starts from the smaller of two forms, and gets `&deepsyn` and then `rewire`.
    """
    with tempfile.TemporaryDirectory() as folder:
        script = f"{reader(source, folder)}; strash; {MAP_TO_ANY_GATE}"
        if isinstance(source, TruthTable):
            ways = "collapse; sop; fx; strash", "collapse; muxes; strash; &get; &ttopt; &put"
            starts = [f"{reader(source, folder)}; {way}; dc2; " for way in ways]
            script = min(
                starts, key=lambda x: min(_sizes("and", abc(x + "print_stats")), default=1e9)
            )
            search = f"&get; &deepsyn -T {seconds // 2}; &put; rewire -T {seconds // 2}; "
        else:
            search = f"{reader(source, folder)}; &get; &deepsyn -T {seconds}; &put; "
        text = abc(f"{script}{search}strash; print_stats; {MAP_TO_ANY_GATE}")
    ands = min(_sizes("and", text))
    return {"aig": ands, "xaig": min(ands, *_sizes("nd", text))}


def is_equivalent(source: Path | TruthTable, circuit: Circuit, timeout: float = 60) -> bool | None:
    """None if ABC cannot tell in time."""
    with tempfile.TemporaryDirectory() as folder:
        circuit.save(f"{folder}/out.aig")
        verdict = abc(f"{reader(source, folder)}; strash; cec -n {folder}/out.aig", timeout)
    return None if "equivalent" not in verdict.lower() else "Networks are equivalent" in verdict


def _sizes(kind: str, text: str) -> list[int]:
    return list(map(int, re.findall(rf"\b{kind} = *(\d+)", text)))
