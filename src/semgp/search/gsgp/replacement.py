"""From offspring to the next population."""

import math

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, Record
from semgp.search.gsgp.records import Birth, GSGPSettings
from semgp.search.gsgp.variation import LOSS, Blocks, add_up
from semgp.search.sizes import add_sizes, sum_sizes
from semgp.search.survival import fittest, improves, survivor


@kernel
def replace(
    settings: GSGPSettings,
    blocks: Blocks,
    offspring: Array,
    populations: tuple[Array, Array],
    sizes: tuple[Array, Array],
    ancestors: Array,
    count: int,
) -> tuple[int, int, float, float]:
    """Fill the second population and its sizes from the first, adding to `count` ancestors.

    Returns the new count, the best slot, and the success rates of crossover and of mutation.
    """
    (old, new), (old_sizes, new_sizes) = populations, sizes
    losses = old["loss"]
    crossovers = mutations = good_crossovers = good_mutations = 0
    for slot in range(len(new)):
        child = offspring[slot]
        first, second = child.parents[0], child.parents[1]
        other = first if second < 0 else second
        enters = child.birth != Birth.COPY
        if enters:
            _score(child, blocks, slot)
            better = improves(child.loss, losses[first], losses[other])
            crossovers += child.birth == Birth.CROSSOVER
            mutations += child.birth == Birth.MUTATION
            good_crossovers += better and child.birth == Birth.CROSSOVER
            good_mutations += better and child.birth == Birth.MUTATION
            enters = better or child.birth == Birth.TREE or not settings.elitist
        if enters:
            _record(child, slot, old, ancestors[count])
            entrant = new[slot]
            entrant.ancestor, entrant.row = count, child.row
            entrant.loss, entrant.test_loss = child.loss, child.test_loss
            add_sizes(new_sizes, slot, old_sizes, first, second, child.added_size)
            count += 1
        else:
            kept = survivor(losses, first, other, settings.random_survivor)
            new[slot] = old[kept]
            add_sizes(new_sizes, slot, old_sizes, kept, -1, 0)
    sum_sizes(new_sizes)
    return count, fittest(new["loss"]), good_crossovers / crossovers, good_mutations / mutations


@compiled
def _score(child: Record, blocks: Blocks, slot: int) -> None:
    loss = add_up(blocks, 0, blocks.training, slot, LOSS)
    child.loss = math.inf if math.isnan(loss) else loss
    child.test_loss = add_up(blocks, blocks.training, len(blocks.sums), slot, LOSS)


@compiled
def _record(child: Record, slot: int, population: Array, ancestor: Record) -> None:
    ancestor.birth, ancestor.start_slot, ancestor.coefficient = child.birth, slot, child.coefficient
    for k in range(2):
        ancestor.parents[k] = population[child.parents[k]].ancestor if child.parents[k] >= 0 else -1
        ancestor.trees[k] = child.trees[k]
