import csv
import signal
import subprocess
import sys

import pytest

import hsiclust as hc
from hsiclust.io.staging import check_output, staged, write_csv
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
        signal.raise_signal(signal.SIGINT)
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
