"""JupyterLab on loopback, shown in headless Chromium."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120  # seconds, as a first run compiles
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def server(folder):
    """Serve a folder, with none of the user's settings and nothing fetched from outside. Yields a URL template."""
    home, token = folder / ".jupyter", secrets.token_hex()
    environment = os.environ | {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += [
        f"--IdentityProvider.token={token}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while not any(home.glob("RUNTIME/jpserver-*.html")):  # written after the .json
                assert process.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.1)
            url = json.loads(next(home.glob("RUNTIME/jpserver-*.json")).read_text())["url"]
            yield f"{url}lab/tree/{{}}?token={token}"
        finally:
            process.terminate()


@contextmanager
def notebook(chromium, folder, cells):
    """A page that shows a new notebook of these cells, with its kernel ready."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    written = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells], metadata=kernel)
    nbformat.write(written, folder / "explore.ipynb")
    with server(folder) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1600, "height": 1400})
        page.set_default_timeout(1000 * PATIENCE)
        expect.set_options(timeout=1000 * PATIENCE)
        page.goto(url.format("explore.ipynb"))
        expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")
        yield page
        browser.close()


def run_cell(page, index):
    """Run a cell as a user does, and give its output area."""
    cell = page.locator(".jp-Notebook .jp-Cell").nth(index)
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    return cell.locator(".jp-OutputArea")
