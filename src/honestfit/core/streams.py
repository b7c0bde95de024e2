"""One seed, many independent streams of random numbers."""

import numpy as np

PURPOSES = ("fits", "bootstrap", "folds", "pairs", "shuffles", "tables", "selection", "planning")


def stream(seed: int, purpose: str, *keys: int) -> np.random.Generator:
    """Random numbers for one purpose, which no other use of the seed can disturb."""
    return np.random.Generator(np.random.PCG64([seed, PURPOSES.index(purpose), *keys]))
