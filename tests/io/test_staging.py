import csv
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import hsiclust as hc
from hsiclust.io.staging import check_output, staged, together, write_csv, write_text
from tests.scenes import fields, write_envi, write_tiff


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("given", ["a.hdr", "a.dat"])
@pytest.mark.parametrize("output", ["a.hdr", "a.dat", "link.tif", "sub/../a.hdr"])
def test_an_input_and_its_header_are_never_replaced(tmp_path, given, output):
    write_envi(tmp_path / "a.hdr", fields()[0], binary=tmp_path / "a.dat")
    (tmp_path / "link.tif").hardlink_to(tmp_path / "a.dat")
    (tmp_path / "sub").mkdir()
    with pytest.raises(hc.HsiclustError, match="is an input"):
        check_output(tmp_path / output, True, [tmp_path / given])


@pytest.mark.parametrize("change", [lambda cube: cube, lambda cube: cube[:, ::2] * 2, lambda cube: cube.load()])
def test_python_never_writes_over_the_scene(tmp_path, change):
    path = write_tiff(tmp_path / "a.tif", fields()[0])
    with pytest.raises(hc.HsiclustError, match="is an input"):
        hc.write_scene(change(hc.open_scene(path)), path, overwrite=True)


def test_a_header_is_not_written_where_it_would_claim_another_binary(tmp_path):
    (tmp_path / "b.dat").write_bytes(b"theirs")
    with pytest.raises(hc.HsiclustError, match=r"belong with b\.dat"):
        check_output(tmp_path / "b.hdr", True)


@pytest.mark.parametrize(
    ("name", "cause"), [("old.tif", "--overwrite"), ("no/a.tif", "does not exist"), ("a.png", "end in")]
)
def test_refusals(tmp_path, name, cause):
    (tmp_path / "old.tif").touch()
    with pytest.raises(hc.HsiclustError, match=cause):
        check_output(tmp_path / name, suffixes=[".tif"])


def test_an_interrupted_write_leaves_the_old_output_whole(tmp_path):
    for name in "a.tif", "a.tif.aux.xml", "a.tif.ovr":
        (tmp_path / name).write_text("old")
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "a.tif", True) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == before
    with staged(tmp_path / "a.tif", True) as temporary:
        temporary.write_text("new")
    assert contents(tmp_path) == {"a.tif": b"new"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_leaves_the_old_output_whole(tmp_path):
    write_tiff(tmp_path / "a.tif", fields()[0])
    for name in "b.tif", "c.hdr":
        hc.write_scene(hc.open_scene(tmp_path / "a.tif", bands=1), tmp_path / name)
    before = contents(tmp_path)
    script = """
import resource, pytest, hsiclust as hc
write, cube = hc.write_scene, hc.open_scene("a.tif")
for limit in 20_000, 184_000:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for name in "b.tif", "c.hdr":
        pytest.raises(hc.HsiclustError, write, cube, name, overwrite=True).match("Cannot write")
"""
    subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert contents(tmp_path) == before


def test_csv_text_stays_text(tmp_path):
    write_csv(tmp_path / "a.csv", [["=1+1", 'a,"b"', -2.5]])
    assert list(csv.reader((tmp_path / "a.csv").read_text().splitlines())) == [["'=1+1", 'a,"b"', "-2.5"]]


def write_three(folder, text):
    with together():
        with staged(folder / "map.tif", True) as temporary:
            temporary.write_text(text)
            temporary.with_name("map.tif.aux.xml").write_text(text)
        write_text(folder / "model.npz", text, overwrite=True)


@pytest.mark.parametrize("locked", ["map.tif", "map.tif.aux.xml", "map.tif.ovr", "model.npz"])
def test_a_locked_file_leaves_all_old_outputs(tmp_path, monkeypatch, locked):
    write_three(tmp_path, "old")
    (tmp_path / "map.tif.ovr").write_text("old")
    before, move = contents(tmp_path), Path.replace

    def replace(source, target):
        if tmp_path / locked in (source, target):
            raise PermissionError(13, "The file is in use")
        return move(source, target)

    with monkeypatch.context() as patched, pytest.raises(hc.HsiclustError, match=f"{locked}: The file is in use"):
        patched.setattr(Path, "replace", replace)
        write_three(tmp_path, "new")
    assert contents(tmp_path) == before
    write_three(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(["map.tif", "map.tif.aux.xml", "model.npz"], b"new")


def test_no_output_appears_if_a_later_one_fails(tmp_path):
    with pytest.raises(hc.HsiclustError, match="does not exist"), together():
        write_text(tmp_path / "a.txt", "new")
        write_text(tmp_path / "no" / "b.txt", "new")
    assert not contents(tmp_path)


def test_a_signal_handler_that_was_set_in_c_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "getsignal", lambda number: None)
    monkeypatch.setattr(signal, "signal", lambda *_: pytest.fail("it could not be put back"))
    write_text(tmp_path / "a.txt", "new")
    assert contents(tmp_path) == {"a.txt": b"new"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX rights")
def test_the_hidden_folder_has_the_rights_of_any_other(tmp_path):
    (tmp_path / "usual").mkdir()
    with staged(tmp_path / "a.txt") as temporary:
        temporary.touch()
        assert {folder.stat().st_mode for folder in temporary.parents[:2]} == {(tmp_path / "usual").stat().st_mode}
