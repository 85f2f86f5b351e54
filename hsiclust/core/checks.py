"""The error that estimators raise, and the check of their seed."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from hsiclust.errors import HsiclustError

Seed = int | np.random.RandomState | None


class InputError(HsiclustError, ValueError):
    """Bad samples or settings. Also a ValueError, which is what scikit-learn's tools expect."""


@contextmanager
def as_input_error() -> Iterator[None]:
    """Raise scikit-learn's complaints about input as ours, with their messages."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error


def generator(random_state: Seed) -> np.random.Generator:
    """One fit's generator. None leaves numpy's global state alone."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1))
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise InputError(f"random_state must be a whole number from 0, or None, not {random_state!r}.") from error
