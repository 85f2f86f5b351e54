"""Checks on an estimator's settings and samples, with messages that name the fix."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from hsiclust.errors import HsiclustError

Seed = int | np.random.RandomState | None


class InputError(HsiclustError, ValueError):
    """Bad samples or settings. Also a ValueError, which is what scikit-learn's tools expect."""


class Rule(NamedTuple):
    wanted: str
    allows: Callable[[Any], bool]


def whole(least: int = 1) -> Rule:
    return Rule(
        f"a whole number of at least {least}", lambda value: isinstance(value, Integral) and int(value) >= least
    )


def one_of(*choices: Any) -> Rule:
    return Rule(f"one of {choices}", lambda value: np.isscalar(value) and value in choices)


def optional(rule: Rule) -> Rule:
    return Rule(f"{rule.wanted}, or None", lambda value: value is None or rule.allows(value))


POSITIVE = Rule("a positive number", lambda value: isinstance(value, Real) and 0 < float(value) < np.inf)
FLAG = one_of(True, False)


def check_settings(estimator: Any, rules: Mapping[str, Rule]) -> None:
    """Refuse the first of the estimator's parameters that breaks the rule of its name."""
    for name, value in estimator.get_params().items():
        if name in rules and not rules[name].allows(value):
            raise InputError(f"{type(estimator).__name__}'s {name} must be {rules[name].wanted}, not {value!r}.")


def check_count(total: int, n_clusters: int) -> None:
    if total < max(n_clusters, 2):
        raise InputError(
            f"{total} sample(s) are too few for n_clusters={n_clusters}. "
            "Give at least two samples, and one for each cluster."
        )


@contextmanager
def as_input_error() -> Iterator[None]:
    """For scikit-learn's own checks, whose messages are good."""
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
