import json
import logging

import pytest
from click.testing import CliRunner
from hypothesis import settings

from hsiclust.cli.main import hsiclust
from hsiclust.progress import show_progress

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process, in `tmp_path`, and check its exit status. `.json` is its parsed stdout."""
    monkeypatch.chdir(tmp_path)

    def invoke(*words, status=0):
        result = CliRunner().invoke(hsiclust, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        if "--json" in words and result.stdout:
            result.json = json.loads(result.stdout)
        return result

    yield invoke
    log = logging.getLogger("hsiclust")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)
    show_progress("bar")
