"""Run the notebooks, and store their outputs for readers without a kernel: python notebooks/refresh.py."""

import base64
import io
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

WIDGET = "application/vnd.jupyter.widget-view+json"


def smaller(png):
    """A picture in 256 colours, which takes a third of the room."""
    buffer = io.BytesIO()
    picture = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")
    picture.quantize(method=Image.Quantize.FASTOCTREE).save(buffer, "png", optimize=True)
    return base64.b64encode(buffer.getvalue()).decode()


for path in sorted(Path(__file__).parent.glob("*.ipynb")):
    notebook = nbformat.read(path, 4)
    settings = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}, **settings).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # A progress bar leaves an empty output, and a widget without its kernel would hide its still picture.
            cell.outputs = [output for output in cell.outputs if output.get("data", {}).get("text/html") != ""]
            for data in (output.get("data", {}) for output in cell.outputs):
                data.pop(WIDGET, None)
                if "image/png" in data:
                    data["image/png"] = smaller(data["image/png"])
    nbformat.write(notebook, path)
