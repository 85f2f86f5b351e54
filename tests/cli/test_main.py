import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hsiclust.cli.main import COMMANDS
from tests.scenes import SAMPLE, fields, write_envi

HSICLUST = [sys.executable, "-m", "hsiclust"]


def imported_by(*words, cwd=None):
    command = [sys.executable, "-X", "importtime", *HSICLUST[1:], *map(str, words)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True, cwd=cwd).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_help_imports_no_heavy_library():
    assert {"click", "numpy", "rasterio", "xarray"} & imported_by("--help") == {"click"}


@pytest.mark.parametrize("words", [["select-bands", "-n", 5], ["cluster", "-k", 4, "-o", "map.tif"]])
def test_a_command_imports_only_what_it_uses(tmp_path, words):
    found = imported_by(*words, write_envi(tmp_path / "a.hdr", fields()[0]), cwd=tmp_path)
    assert "xarray" in found and not found & {"sklearn", "torch", "matplotlib", "rioxarray", "distributed"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(run, command):
    assert f"{command} [OPTIONS]" in run(command, "--help").stdout


def test_info(run):
    facts = run("info", SAMPLE, "--json").json
    assert (facts["width"], facts["height"], facts["band_count"], facts["crs"]) == (145, 145, 200, None)
    assert facts["left_out"] == {"1": "only noise"} and facts["wavelengths"][0] == 400.02
    assert "1: only noise" in run("info", SAMPLE).stdout


def test_bad_input_is_status_1_and_bad_usage_2(run):
    done = run("info", "absent.hdr", status=1)
    assert (done.stdout, done.stderr) == ("", "Error: absent.hdr does not exist.\n")
    assert "--colour" in run("info", SAMPLE, "--colour", status=2).stderr


def test_outputs_are_checked_before_any_work(run, tmp_path):
    (tmp_path / "old.png").write_text("old")
    start = "cluster", "absent.hdr", "-k", 3, "-o", "map.tif"
    assert "old.png exists" in run(*start, "--plot", "old.png", status=1).stderr
    assert "two outputs" in run(*start, "--margin", "./map.tif", status=1).stderr
    assert "is an input" in run(*start, "--bands", "old.png", "--plot", "old.png", "--overwrite", status=1).stderr


def test_json_progress_and_messages_go_to_stderr(run):
    done = run("cluster", SAMPLE, "-k", 3, "-o", "map.tif", "--method", "kmeans", "--json", "--progress", "json")
    lines = [json.loads(line) for line in done.stderr.splitlines()]
    assert {"task": "Mapping", "done": 145**2, "total": 145**2} in lines and "only noise" in lines[0]["message"]
    assert done.json["k"] == 3
    assert not run("select-bands", SAMPLE, "-n", 3, "--method", "uniform", "-q").stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_cancelled_run_leaves_nothing(tmp_path):
    write_envi(tmp_path / "a.hdr", fields(900, 900, bands=10, size=(60, 60))[0])
    command = [*HSICLUST, "cluster", "a.hdr", "-k", "4", "-o", "map.tif", "--progress", "json"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Mapping" in line)
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 1 and sorted(path.name for path in tmp_path.iterdir()) == ["a.hdr", "a.img"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_cancel_that_lands_in_a_finaliser_still_cancels():
    script = """
import signal, time
from hsiclust.cli import main

class Passing:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

def work():
    Passing()
    for _ in range(3000):
        time.sleep(0.01)

main.hsiclust = main.click.command()(work)
main.main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (1, "Aborted!")


def test_repeated_options_all_count_or_are_refused(run):
    found = run("info", SAMPLE, "--bands", "1-5", "--bands", "9", "--exclude", "2", "--exclude", "4", "--json")
    assert found.json["bands"] == [1, 3, 5, 9]
    assert "--nodata is given twice" in run("info", SAMPLE, "--nodata", 0, "--nodata", 1, status=2).stderr


def test_options_for_readers_of_the_thesis_come_last_in_the_help(run):
    usual, advanced = run("cluster", "--help").stdout.split("Advanced:")
    assert "--layers" in advanced and "--layers" not in usual and "--plot" in usual


def test_a_failed_output_keeps_all_the_others_old(run, monkeypatch):
    words = "cluster", SAMPLE, "--bands", "10-20", "-o", "a.tif", "--margin", "b.tif", "--save-model", "c.npz"
    run(*words, "-k", 2)
    before = {path: path.read_bytes() for path in Path().iterdir()}

    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez_compressed", fail)
    assert "No space" in run(*words, "-k", 3, "--overwrite", status=1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(("redirect", "status"), [("> /dev/full", 1), (">&-", 0)])
def test_a_full_or_closed_stdout_gives_no_traceback(redirect, status):
    words = ["sh", "-c", f'"$0" -m hsiclust info "$1" {redirect}', sys.executable, SAMPLE]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == status and done.stderr.count("\n") == status and "Traceback" not in done.stderr
