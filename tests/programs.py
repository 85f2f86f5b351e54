"""The outside programs that some tests drive."""

import os
import shutil
from pathlib import Path

import pytest


def find_program(*names):
    """The first of these on PATH. Without one the test is skipped, or under CI=true fails."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return Path(found)
    reason = f"{' or '.join(names)} is not on PATH; on Debian, .ci/install-programs installs it"
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
