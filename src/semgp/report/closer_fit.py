"""Pointing out a longer formula that fits far more closely than the chosen one."""

from semgp.model.model import Model

_FAR_CLOSER = 10  # As a ratio of validation errors. A formula that fits noise seldom gains so much.


def closer_fit_remarks(model: Model) -> list[str]:
    """The rule presumes noise, but a lookup table has none. Only its owner can know that."""
    name = "validation_rmse"
    own = model.scores.get(name, 0)
    for member in (x for x in model.front if x.size > model.size):
        if _FAR_CLOSER * member.scores.get(name, own) < own:
            return [
                f"A formula of {member.size} nodes fits over {_FAR_CLOSER} times as closely.\n"
                "If the rows have no noise, as in a lookup table, save the model with -o and use "
                f"it with --size {member.size}."
            ]
    return []
