from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def pictures(notebook):
    return [
        "image/png" in output.get("data", ()) for cell in notebook.cells for output in cell.get("outputs", ())
    ].count(True)


@pytest.mark.parametrize("name", ["choosing-bands", "clusters-and-classes", "core-estimators"])
def test_a_notebook_runs_and_is_stored_with_its_pictures(name):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    stored, before = pictures(notebook), set(NOTEBOOKS.iterdir())
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": NOTEBOOKS}}).execute()
    assert pictures(notebook) == stored > 0
    assert set(NOTEBOOKS.iterdir()) == before
