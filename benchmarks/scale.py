"""Time and memory of whole commands, beside the scripts that a user would write today.

The large scenes are Indian Pines, mirrored and given fresh noise, so that their maps can be scored. They are written
to a temporary folder: 841 MB at a time, and 8 GB for `huge`. The peers need 8 GB of memory. Use an idle machine.
"""

import argparse
import os
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from common import HSICLUST, SAMPLE, print_table, timed

import hsiclust as hc
from hsiclust.core.metrics import contingency, matched_accuracy

SCENE, LABELS = SAMPLE / "indian_pines.hdr", SAMPLE / "indian_pines_labels.hdr"
TWENTY = ",".join(map(str, range(5, 200, 10)))
PEERS = {
    "rasterio and scikit-learn k-means": """
import sys, numpy, rasterio, sklearn.cluster
cube = rasterio.open(sys.argv[1] + ".img").read(out_dtype="float32")
found = sklearn.cluster.KMeans(16, random_state=0).fit_predict(cube.reshape(len(cube), -1).T)
numpy.save(sys.argv[2], found.reshape(cube.shape[1:]))""",
    "Spectral Python k-means, 20 rounds": """
import sys, numpy, spectral
numpy.save(sys.argv[2], spectral.kmeans(spectral.open_image(sys.argv[1] + ".hdr").load(), 16, 20)[0])""",
}
LAYOUTS = {
    "ENVI BSQ": ("img", {"driver": "ENVI", "interleave": "bsq"}),
    "ENVI BIP": ("img", {"driver": "ENVI", "interleave": "bip"}),
    "GeoTIFF, strips": ("tif", {"interleave": "pixel"}),
    "GeoTIFF, strips, deflate": ("tif", {"interleave": "pixel", "compress": "deflate", "zlevel": 1}),
    "GeoTIFF, 256 tiles by band, deflate": (
        "tif",
        {"interleave": "band", "tiled": True, "compress": "deflate", "zlevel": 1},
    ),
    "GeoTIFF, 512 tiles, zstd": (
        "tif",
        {
            "interleave": "pixel",
            "tiled": True,
            "blockxsize": 512,
            "blockysize": 512,
            "compress": "zstd",
            "zstd_level": 1,
        },
    ),
}


def write_mirrored(folder, height, width, swath=None, bands=200, dtype="<u2"):
    """An ENVI BIL scene with training labels in one tile of the mirror, and its truth. A swath runs diagonally."""
    source, labels = hc.open_scene(SCENE), hc.open_labels(LABELS).values
    picks = np.linspace(0, 199, bands).round().astype(int)
    rows, columns = (np.pad(np.arange(145), (0, length - 145), mode="symmetric") for length in (height, width))
    cube, truth, random = source.values[picks].astype("i2"), labels[np.ix_(rows, columns)], np.random.default_rng(0)
    with (folder / "scene.img").open("wb") as binary:
        for y, row in enumerate(rows):
            line = cube[:, row][:, columns] + random.integers(-4, 5, (bands, width), dtype="i2")
            if swath:
                outside = np.abs(np.arange(width) - swath / 2 - y / height * (width - swath)) > swath / 2
                line[:, outside] = truth[y, outside] = 0
            binary.write(line.astype(dtype).tobytes())
    keys = f"samples = {width}\nlines = {height}\nbands = {bands}\ndata type = {12 if dtype == '<u2' else 4}\n"
    (folder / "scene.hdr").write_text(f"ENVI\n{keys}interleave = bil\nbyte order = 0\n")
    write_training(folder / "train.tif", truth)
    return folder / "scene.hdr", truth


def write_training(path, truth):
    """15 pixels a class, and at most half of it, from the scene's first 145 lines."""
    training, random = np.zeros_like(truth), np.random.default_rng(0)
    for value in np.unique(truth)[1:]:
        places = random.permutation(np.flatnonzero(truth[:145, :145] == value))
        training[:145, :145].flat[places[: min(15, len(places) // 2)]] = value
    with rasterio.open(path, "w", "GTiff", *truth.shape[::-1], 1, dtype="uint8", compress="deflate") as out:
        out.write(training, 1)


def cell(seconds, megabytes):
    return f"{seconds:.1f} s, {megabytes:,.0f} MB"


def score(truth, found):
    return matched_accuracy(contingency(truth[truth > 0], found[truth > 0]))


def commands(name, scene, truth, folder, n=20, k=16, bands=TWENTY, cold=False):
    """A table row. Each command runs twice, and the faster run counts. Cold runs find nothing compiled."""

    def run(words):
        empty_cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)} if cold else {}
        return timed(HSICLUST, *words, env=os.environ | empty_cache)

    row, written = [name, f"{size_of(scene) / 1e6:,.0f} MB"], ["-o", folder / "map.tif", "--overwrite"]
    for words in (
        ["select-bands", scene, "-n", n],
        ["classify", scene, "--bands", bands, "--train", folder / "train.tif", *written],
        ["cluster", scene, "-k", k, *written],
    ):
        row.append(cell(*min(run(words), run(words))))
    return [*row, score(truth, hc.open_labels(folder / "map.tif").values)]


def size_of(scene):
    return sum(Path(file).stat().st_size for file in hc.open_scene(scene).attrs["files"])


def small(folder):
    truth = hc.open_labels(LABELS).values
    write_training(folder / "train.tif", truth)
    yield commands("Indian Pines, 145 x 145", SCENE, truth, folder)


def large(folder):
    scene, truth = write_mirrored(folder, 1450, 1450)
    yield commands("1450 x 1450, ENVI BIL", scene, truth, folder)
    yield commands("1450 x 1450, ENVI BIL, first run after installing", scene, truth, folder, cold=True)


def peers(folder):
    _, truth = write_mirrored(folder, 1450, 1450)
    for name, script in PEERS.items():
        cost = timed(sys.executable, "-c", script, folder / "scene", folder / "peer.npy")
        yield [f"1450 x 1450: {name}", "841 MB", "", "", cell(*cost), score(truth, np.load(folder / "peer.npy"))]
    if program := shutil.which("otbcli_SOMClassification"):
        settings = ["-sx", "4", "-sy", "4", "-nx", "2", "-ny", "2", "-ts", "20000", "-rand", "0"]
        cost = timed(program, "-in", folder / "scene.img", "-out", folder / "peer.tif", *settings)
        with rasterio.open(folder / "peer.tif") as found:
            name = "1450 x 1450: Orfeo Toolbox, a 4 x 4 self-organising map"
            yield [name, "841 MB", "", "", cell(*cost), score(truth, found.read(1))]


def layouts(folder):
    _, truth = write_mirrored(folder, 1450, 1450)
    for name, (suffix, options) in LAYOUTS.items():
        with rasterio.Env(GDAL_PAM_ENABLED="NO", GDAL_CACHEMAX=2 << 30):
            rasterio.shutil.copy(folder / "scene.img", folder / f"copy.{suffix}", **{"driver": "GTiff"} | options)
        yield commands(f"1450 x 1450, {name}", folder / f"copy.{suffix}", truth, folder)
        for file in folder.glob("copy.*"):
            file.unlink()


def shapes(folder):
    yield commands("7000 x 600 flight line, 80% fill", *write_mirrored(folder, 7000, 600, swath=120), folder)
    yield commands("1450 x 1450 x 30", *write_mirrored(folder, 1450, 1450, bands=30), folder, bands="1-30")
    scene, truth = write_mirrored(folder, 700, 700, bands=425, dtype="<f4")
    yield commands("700 x 700 x 425 float32: -n 60, all bands, -k 50", scene, truth, folder, 60, 50, "1-425")


def huge(folder):
    yield commands("4500 x 4500, ENVI BIL", *write_mirrored(folder, 4500, 4500), folder)


def main():
    parts = {part.__name__: part for part in (small, large, peers, layouts, shapes, huge)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    rows = []
    for name in parser.parse_args().only:
        folder = Path(tempfile.mkdtemp())
        try:
            rows += parts[name](folder)
        finally:
            shutil.rmtree(folder)
    print_table(["scene", "file", "`select-bands`", "`classify`", "`cluster`", "cluster OA"], rows)


if __name__ == "__main__":
    main()
