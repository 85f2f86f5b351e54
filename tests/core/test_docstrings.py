import doctest
import inspect
import pkgutil
from importlib import import_module

import numpy as np
import pytest

from hsiclust import core


@pytest.mark.parametrize("name", [found.name for found in pkgutil.walk_packages(core.__path__, "hsiclust.core.")])
def test_the_examples_run(name):
    assert not doctest.testmod(import_module(name), extraglobs={"np": np}).failed


@pytest.mark.parametrize("name", [name for name in core.__all__ if name != "metrics"])
def test_an_estimator_describes_every_parameter_and_has_an_example(name):
    estimator = getattr(core, name)
    text = inspect.getdoc(estimator)
    assert [parameter for parameter in estimator().get_params() if f"\n{parameter} : " not in text] == []
    assert f"{name}(" in text.split("Examples\n")[1]
