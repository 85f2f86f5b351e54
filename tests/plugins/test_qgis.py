"""The plugin in a real QGIS, as `hsiclust qgis install` leaves it."""

import json
import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import rasterio

from hsiclust.choices import CLUSTERING_METHODS, SELECTION_METHODS, SPATIAL_FORMS
from hsiclust.io.maps import default_colours
from tests.programs import find_program
from tests.scenes import fields, read_map, wavelengths, write_envi, write_tiff

HSICLUST = Path(sys.executable).with_name("hsiclust")
CUBE, TRUTH = fields()


class Qgis:
    def __init__(self, folder):
        # Debian's qgis_process is a broken wrapper around qgis_process.bin, which needs its own Python first on PATH.
        self.program = find_program("qgis_process.bin", "qgis_process")
        self.environment = os.environ | {
            "PATH": f"{self.program.parent}{os.pathsep}{os.defpath}",
            "QGIS_CUSTOM_CONFIG_PATH": str(folder),
            "XDG_CONFIG_HOME": str(folder),
            "QT_QPA_PLATFORM": "offscreen",
            "LC_ALL": "C.UTF-8",
        }
        self.plugin = folder / "profiles" / "default" / "python" / "plugins" / "hsiclust_qgis"
        self.call(HSICLUST, "qgis", "install")

    def call(self, *command, succeeds=True):
        done = subprocess.run(command, env=self.environment, capture_output=True, encoding="utf-8", timeout=300)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout if succeeds else done.stderr

    def command(self, algorithm, **parameters):
        return [self.program, "run", algorithm, "--", *(f"{name}={value}" for name, value in parameters.items())]

    def run(self, algorithm, **parameters):
        program, *words = self.command(algorithm, **parameters)
        return json.loads(self.call(program, "--json", *words))["results"]

    def refuse(self, algorithm, **parameters):
        return self.call(*self.command(algorithm, **parameters), succeeds=False)

    def inside(self, function, *arguments):
        script = Path(__file__).with_name("inside_qgis.py")
        return json.loads(self.call(self.program.with_name("python3"), script, function, *arguments).splitlines()[-1])


@pytest.fixture
def qgis(tmp_path):
    return Qgis(tmp_path / "réglages de QGIS")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "forêt d'été & 100%"
    folder.mkdir()
    return folder


@pytest.fixture
def scene(folder):
    return write_envi(folder / "scène 1.hdr", CUBE).with_suffix(".img")


@pytest.fixture
def truth(folder):
    return write_tiff(folder / "vérité.tif", TRUTH)


def test_the_methods_on_offer_are_the_commands(qgis):
    offered = qgis.inside("choices")
    assert offered["select-bands"] == {"--method": list(SELECTION_METHODS)}
    assert offered["cluster"] == {"--method": list(CLUSTERING_METHODS), "--unknown": ["mark", "nearest"]}
    assert offered["classify"] == {"--spatial": list(SPATIAL_FORMS), "--unknown": ["mark", "nearest"]}


def test_select_bands_writes_the_bands_that_it_reports(qgis, scene, folder):
    header = scene.with_suffix(".hdr")
    assert "OUTPUT" in qgis.refuse("hsiclust:select-bands", INPUT=header)
    result = qgis.run("hsiclust:select-bands", INPUT=header, N=5, REQUIRE_BANDS="2", OUTPUT=folder / "cinq bandes.tif")
    bands = np.array(result["SELECTED_BANDS"].split(","), int)
    assert len(bands) == 5 and 2 in bands
    with rasterio.open(result["OUTPUT"]) as subset:
        np.testing.assert_array_equal(subset.read(), CUBE[bands - 1])


def test_cluster_then_apply_then_evaluate(qgis, scene, truth, folder):
    outputs = {"SAVE_MODEL": "modèle.npz", "MARGIN": "marge.tif", "SPECTRA": "spectres.csv", "PLOT": "vue.png"}
    outputs = {name: folder / file for name, file in outputs.items()}
    clusters = qgis.run("hsiclust:cluster", INPUT=scene, K=4, SPATIAL_SCALE=1, OUTPUT=folder / "a.tif", **outputs)
    assert clusters["CLUSTERS"] == 4
    assert all(path.stat().st_size for path in outputs.values())

    again = qgis.run("hsiclust:apply", MODEL=clusters["SAVE_MODEL"], INPUT=scene, OUTPUT=folder / "b.tif")
    np.testing.assert_array_equal(read_map(again["OUTPUT"]), read_map(clusters["OUTPUT"]))

    outputs = {"OUTPUT": folder / "c.tif", "REPORT": folder / "rapport.html"}
    accuracy = qgis.run("hsiclust:evaluate", INPUT=again["OUTPUT"], REFERENCE=truth, PAIRING=3, **outputs)
    assert accuracy["OA"] == accuracy["NMI"] == pytest.approx(1)
    np.testing.assert_array_equal(read_map(accuracy["OUTPUT"]), TRUTH)
    assert "<table" in Path(accuracy["REPORT"]).read_text(encoding="utf-8")


def test_classify_from_a_raster_within_a_mask(qgis, scene, truth, folder):
    few, mask = np.zeros_like(TRUTH), np.ones_like(TRUTH)
    few[::6, ::6], mask[:, 40:] = TRUTH[::6, ::6], 0
    layers = {"TRAIN": write_tiff(folder / "few.tif", few), "VALID_MASK": write_tiff(folder / "mask.tif", mask)}
    result = qgis.run(
        "hsiclust:classify", INPUT=scene, REFERENCE=truth, SPATIAL_SCALE=1, OUTPUT=folder / "a.tif", **layers
    )
    assert result["OA"] == 1
    np.testing.assert_array_equal(read_map(result["OUTPUT"]), TRUTH * mask)


@pytest.mark.parametrize("keys", [{}, {"map_info": None}], ids=["georeferenced", "in pixels"])
def test_classify_from_selected_features_of_an_unsaved_scratch_layer(qgis, folder, keys):
    scene = write_envi(folder / "scène.hdr", CUBE, **keys).with_suffix(".img")
    seen = qgis.inside("classify_from_scratch", scene, folder / "classes.tif")
    assert 'No feature of "Échantillons" is selected' in seen["none_selected"]
    names = {value: name for value, name, _ in seen["legend"]}
    assert ["eau", "#0011ee"] in [entry[1:] for entry in seen["legend"]]
    assert sorted(names.values()) == ["blé", "eau", "pré"]
    assert [names[value] for value in read_map(folder / "classes.tif")[[15, 15, 36], [15, 44, 20]]] == [
        "blé",
        "eau",
        "pré",
    ]


def test_results_load_named_and_styled(qgis, folder):
    scene = write_tiff(folder / "scène.tif", CUBE, [460, 550, 600, 650, *wavelengths(24)[4:]])
    seen = qgis.inside("load_results", scene)
    assert seen["names"] == ["Forêt clusters", "Forêt selected bands"]
    colours = default_colours([1, 2, 3, 4])
    assert seen["legend"] == [[k, f"Cluster {k}", "#" + bytes(colour).hex()] for k, colour in colours.items()]
    assert seen["composite"] == [4, 2, 1]


def test_a_model_passes_selected_bands_to_cluster(qgis, scene, folder):
    model, output = folder / "chaîne.model3", folder / "a.tif"
    assert qgis.inside("save_model", model)
    (name,) = re.findall(r"(?m)^(\S*cluster): ", qgis.call(qgis.program, "help", model))[:1]
    qgis.run(model, SCENE=scene, **{name: output})
    with rasterio.open(output) as written:
        assert len(json.loads(written.tags()["HSICLUST"])["bands"]) == 5


def test_an_error_is_the_commands_own_and_loses_nothing(qgis, scene, truth):
    before = truth.read_bytes()
    message = qgis.refuse("hsiclust:cluster", INPUT=scene, K=4, OUTPUT=truth)
    assert f"{truth} exists" in message and '--overwrite is "Overwrite existing output files"' in message
    assert "Traceback" not in message and truth.read_bytes() == before

    assert "many" in qgis.refuse("hsiclust:cluster", INPUT=scene, K="many", OUTPUT=truth, OVERWRITE=1).split("ERROR")[1]
    qgis.run("hsiclust:select-bands", INPUT=scene, N=3, OUTPUT=truth, OVERWRITE=1)
    assert truth.read_bytes() != before


def test_cancel_ends_the_command_and_leaves_no_output(qgis, folder):
    scene = write_tiff(folder / "large.tif", np.tile(CUBE, (1, 30, 30)))
    seen = qgis.inside("cancel", scene, folder / "a.tif")
    assert seen["message"] == "Cancelled." and len(seen["steps"]) == 1

    command = qgis.command("hsiclust:cluster", INPUT=scene, K=400, OUTPUT=folder / "a.tif")  # slow enough to cancel
    heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job starts out ignoring them
    with subprocess.Popen(command, env=qgis.environment, stdout=subprocess.PIPE, preexec_fn=heed_interrupts) as process:
        assert any(b"--output" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode
    assert [file for file in folder.iterdir() if not file.name.startswith(scene.name)] == []


def test_the_command_does_not_inherit_qgis_libraries(qgis, scene, folder):
    (folder / "click.py").write_text("raise SystemExit('QGIS has another click')")
    qgis.environment["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    assert "another click" in qgis.call(HSICLUST, "--version", succeeds=False)
    assert qgis.run("hsiclust:select-bands", INPUT=scene, N=3, OUTPUT=folder / "a.tif")["SELECTED_BANDS"]


def test_a_missing_executable_is_explained_and_the_setting_overrides_it(qgis, scene, folder):
    (qgis.plugin / "executable.txt").write_text(str(folder / "moved"), encoding="utf-8")
    message = qgis.refuse("hsiclust:select-bands", INPUT=scene, N=3, OUTPUT=folder / "a.tif")
    assert f"{folder / 'moved'} was not found" in message and "hsiclust qgis install" in message
    assert "is not a program" in qgis.inside("choose_executable", scene, folder)
    assert qgis.inside("choose_executable", scene, HSICLUST) is None
    assert qgis.run("hsiclust:select-bands", INPUT=scene, N=3, OUTPUT=folder / "a.tif")["SELECTED_BANDS"]
