"""The examples in the docstrings run, and every public name has one."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import hsiclust as hc
from tests.scenes import SAMPLE, SAMPLE_LABELS

PACKAGE = Path(hc.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name, tmp_path, monkeypatch):
    names = {"hc": hc, "np": np, "SAMPLE": SAMPLE, "SAMPLE_LABELS": SAMPLE_LABELS}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(import_module(name), extraglobs=names):
        (tmp_path / example.name).mkdir()
        monkeypatch.chdir(tmp_path / example.name)
        runner.run(example)
    assert runner.tries and not runner.failures


@pytest.mark.parametrize("name", sorted(set(hc.__all__) - {"__version__", "core"}))
def test_a_public_name_is_described_in_full(name):
    public = getattr(hc, name)
    text = inspect.getdoc(public)
    assert "Examples\n--------\n>>> " in text
    if inspect.isfunction(public):
        described = text.partition("Parameters\n----------\n")[2].partition("Returns\n-------\n")
        assert described[2] and all(parameter in described[0] for parameter in inspect.signature(public).parameters)
        assert len(str(inspect.signature(public))) < 700  # help() opens with it
