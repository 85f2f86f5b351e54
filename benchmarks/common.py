"""What the benchmarks share: labelled scenes, timing a whole process, and Markdown tables."""

import argparse
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

import hsiclust as hc

SAMPLE = Path(__file__).resolve().parents[1] / "sample_data"
HSICLUST = Path(sys.executable).with_name("hsiclust")


@dataclass
class Labelled:
    name: str
    path: Path
    cube: xr.DataArray
    labels: np.ndarray  # 0 where unlabelled or without data

    @property
    def classes(self):
        return len(np.unique(self.labels[self.labels > 0]))


def scene_parser(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=SAMPLE, help="of NAME.hdr or .tif, with NAME_labels")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="just these scenes")
    return parser


def labelled_scenes(folder, only=None):
    """Each NAME.hdr or NAME.tif in a folder that has a NAME_labels.hdr or .tif beside it."""
    for labels_path in sorted([*folder.glob("*_labels.tif"), *folder.glob("*_labels.hdr")]):
        name = labels_path.stem.removesuffix("_labels")
        if not only or name in only:
            path = next(path for suffix in (".hdr", ".tif") if (path := folder / (name + suffix)).exists())
            cube = hc.open_scene(path)
            present = np.isfinite(cube.values)
            labels = hc.open_labels(labels_path, like=cube).values * present[present.any((1, 2))].all(0)
            yield Labelled(name, path, cube, labels)


def timed(*words, **options):
    """The seconds and peak megabytes of a whole process. A small relay starts it, so that our memory is not counted."""
    relay = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", relay, *map(str, words)], capture_output=True, text=True, **options
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, int(done.stdout) / (1024**2 if sys.platform == "darwin" else 1024)


def print_table(titles, rows):
    for row in titles, ["---"] * len(titles), *rows:
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)
