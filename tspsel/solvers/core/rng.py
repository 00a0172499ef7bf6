"""Random numbers from explicit state (SplitMix64), so that a seed fixes a whole search."""

import numpy as np

from tspsel.jit import inline, int64, step


def new_rng(seed: int) -> np.ndarray:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@inline
def random_below(rng: np.ndarray, bound: int) -> int:
    """Draws a whole number from 0 to `bound` - 1. The bound must be less than 2**32."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = rng[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@step
def shuffle(rng: np.ndarray, items: np.ndarray, count: int) -> None:
    for index in range(count - 1, 0, -1):
        other = random_below(rng, index + 1)
        items[index], items[other] = items[other], items[index]
