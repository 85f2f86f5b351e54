"""Find the hsiclust executable and run it, with its progress, messages and cancellation passed through QGIS."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess  # nosec B404
import tempfile
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import IO, Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsSettings

SETTING = "HSICLUST_EXECUTABLE"
RECORD = Path(__file__).with_name("executable.txt")  # written by `hsiclust qgis install`
WHERE = "Settings > Options > Processing > Providers > hsiclust"

# QGIS points these at its own Python, GDAL and PROJ, whose versions differ from hsiclust's.
QGIS_OWN = ("PYTHON", "PROJ_DATA", "PROJ_LIB", "GDAL_DATA", "GDAL_DRIVER_PATH", "QT_PLUGIN_PATH")
GRACE_SECONDS = 10


def find_executable() -> str:
    """The executable in the setting, else the recorded one, else the one on PATH."""
    chosen = str(QgsSettings().value(f"Processing/Configuration/{SETTING}") or "")
    if chosen:
        name = chosen
        problem = f"{chosen} is not a program. Correct or empty the hsiclust executable in {WHERE}."
    else:
        name = RECORD.read_text(encoding="utf-8") if RECORD.exists() else "hsiclust"
        problem = (
            f"The program {name} was not found. Install hsiclust in a Python environment of its own and run "
            f'"hsiclust qgis install" there, or give the path of its executable in {WHERE}.'
        )
    found = shutil.which(name)
    if found is None:
        raise QgsProcessingException(problem)
    return found


def run(arguments: list[str], feedback: QgsProcessingFeedback) -> dict[str, Any]:
    """Run one command, and return what it prints under --json."""
    executable = find_executable()
    feedback.pushCommandInfo(shlex.join([executable, *arguments]))
    environment = {name: value for name, value in os.environ.items() if not name.startswith(QGIS_OWN)}
    with tempfile.TemporaryFile() as stdout:
        try:
            process = subprocess.Popen(  # nosec B603
                [executable, *arguments, "--json", "--progress=json"],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
                env={**environment, "PYTHONIOENCODING": "utf-8"},
                encoding="utf-8",
                errors="replace",
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise QgsProcessingException(f"{executable} does not start: {error.strerror}. See {WHERE}.") from error
        with process:
            try:
                text = follow(process, feedback)
                process.wait()
            finally:
                stop(process)
        if process.returncode:
            # The command's message follows its usage lines, if there are any.
            message = text.split("Error: ", 1)[-1] if process.returncode <= 2 and "Traceback" not in text else text
            raise QgsProcessingException(message or f"hsiclust stopped with status {process.returncode}.")
        if text:
            feedback.pushConsoleInfo(text)
        stdout.seek(0)
        return json.load(stdout)


def follow(process: subprocess.Popen[str], feedback: QgsProcessingFeedback) -> str:
    """Show the command's progress and messages until it closes stderr. Return the lines that were plain text."""
    lines: Queue[str | None] = Queue()
    Thread(target=pump, args=(process.stderr, lines), daemon=True).start()
    plain: list[str] = []
    task = None
    while not feedback.isCanceled():
        try:
            line = lines.get(timeout=0.1)
        except Empty:
            continue
        if line is None:
            return "".join(plain).strip()
        event = parse_event(line)
        if "task" in event:
            if event["task"] != task:
                task = event["task"]
                feedback.setProgressText(task)
            feedback.setProgress(100 * event["done"] / max(event["total"], 1))
        elif "message" in event:
            (feedback.pushWarning if event["level"] == "warning" else feedback.pushInfo)(event["message"])
        else:
            plain.append(line)
    raise QgsProcessingException("Cancelled.")


def pump(stream: IO[str], lines: Queue[str | None]) -> None:
    for line in stream:
        lines.put(line)
    lines.put(None)


def parse_event(line: str) -> dict[str, Any]:
    try:
        return json.loads(line) if line.startswith("{") else {}
    except ValueError:
        return {}


def stop(process: subprocess.Popen[str]) -> None:
    """End a command that still runs, giving it time to remove its unfinished outputs."""
    process.terminate()
    try:
        process.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
