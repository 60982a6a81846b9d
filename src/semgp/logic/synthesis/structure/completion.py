"""From a circuit of useful signals to one that matches the table."""

from collections.abc import Callable

import numpy as np

from semgp.logic.netlist import Netlist
from semgp.logic.specification import Specification
from semgp.logic.synthesis.decomposition import Decomposer
from semgp.logic.synthesis.partial_circuit import OutOfTime, PartialCircuit

_ALLOWANCE = 1e8  # Work. Signals that leave more to do are not of much use.


def completed(
    parts: Netlist, specification: Specification, must_stop: Callable[[], bool]
) -> Netlist | None:
    """Each output is one of the parts' outputs, or is split on those and the inputs."""
    circuit = PartialCircuit(specification, _ALLOWANCE, must_stop)
    offered = [literal >> 1 for literal in circuit.builder.include(parts) if literal >> 1]
    members = list(dict.fromkeys(circuit.input_nodes + offered))
    targets = list(zip(specification.on, specification.off, strict=True))
    outputs = [0] * len(targets)
    try:
        # Simple outputs first, as the others can often build on them.
        costs = [circuit.tree_cost(np.array(members), *target) for target in targets]
        for k in np.argsort(costs, kind="stable").tolist():
            decomposer = Decomposer(circuit, members, False, np.random.default_rng(0))
            outputs[k] = decomposer.solve(*targets[k])
            if outputs[k] >> 1 not in (0, *members):
                members.append(outputs[k] >> 1)
    except OutOfTime:
        return None
    return circuit.builder.finish(outputs)
