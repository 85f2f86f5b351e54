import subprocess
import sys

import numpy as np
import pytest
import rasterio

from tests.scenes import fields, wavelengths, write_envi, write_tiff


@pytest.fixture
def scene(tmp_path):
    return write_envi(tmp_path / "scene.hdr", fields()[0])


def test_the_table_json_subset_and_plot_agree(run, scene, tmp_path):
    words = ["select-bands", scene, "-n", 4, "--require-bands", "7"]
    record = run(*words, "-o", "subset.tif", "--plot", "bands.png", "--json").json
    rows = [line.split() for line in run(*words).stdout.splitlines()[1:]]
    assert [int(row[0]) for row in rows] == record["bands"]
    assert [row[2] for row in rows] == [f"{share:.0%}" for share in record["votes"]]
    assert [row[0] for row in rows if row[-1] == "yes"] == ["7"]
    assert record["wavelengths"] == wavelengths(24)[np.array(record["bands"]) - 1].tolist()
    assert (record["format"], record["method"]) == (1, "dtlk")
    with rasterio.open("subset.tif") as subset:
        np.testing.assert_array_equal(subset.read(), fields()[0][np.array(record["bands"]) - 1])
    assert (tmp_path / "bands.png").read_bytes().startswith(b"\x89PNG")


def test_the_json_is_a_band_list_without_wavelengths_too(run, tmp_path):
    scene = write_tiff(tmp_path / "bare.tif", fields()[0])
    first = run("select-bands", scene, "-n", 3, "--method", "uniform", "--json")
    assert [first.json[key] for key in ("bands", "wavelengths", "votes")] == [[5, 13, 21], None, None]
    (tmp_path / "bands.json").write_text(first.stdout)
    table = run("select-bands", scene, "-n", 3, "--bands", "bands.json").stdout
    assert [line.split()[0] for line in table.splitlines()] == ["band", "5", "13", "21"]


def test_too_many_bands_are_refused_and_nothing_is_written(run, scene, tmp_path):
    assert "only 24 are usable" in run("select-bands", scene, "-n", 25, "-o", "subset.tif", status=1).stderr
    assert not (tmp_path / "subset.tif").exists()


def test_the_default_imports_nothing_slow(scene):
    program = (
        "import sys; from hsiclust.cli.main import hsiclust; hsiclust(sys.argv[1:], standalone_mode=False);"
        "sys.exit(' '.join({'sklearn', 'rioxarray', 'matplotlib', 'torch', 'numba'} & set(sys.modules)) or None)"
    )
    done = subprocess.run([sys.executable, "-c", program, "select-bands", scene, "-n", "4"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
