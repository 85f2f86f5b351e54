import json

import numpy as np
import pytest

import hsiclust as hc
from hsiclust.io.subsets import write_cube
from hsiclust.mapping import archive
from tests.scenes import braces, fields, wavelengths, write_envi, write_tiff

STORED, TRUTH = fields()


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    result = hc.cluster(hc.open_scene(write_envi(folder / "a.hdr", STORED), bands="3-20"), 4)
    result.model.save(folder / "model.npz")
    return result, folder / "model.npz"


def test_a_loaded_model_repeats_its_map_and_finds_its_bands_by_wavelength(fitted, tmp_path):
    result, path = fitted
    model = hc.load_model(path)
    assert (model.names, model.colours, model.record) == (result.model.names, result.model.colours, result.model.record)
    reversed_bands = write_tiff(tmp_path / "b.tif", STORED[:0:-1], wavelengths(24)[:0:-1] + 0.4)
    for scene in path.with_name("a.hdr"), reversed_bands:
        again = model.apply(hc.open_scene(scene))
        assert np.array_equal(again.labels, result.labels) and np.array_equal(again.margin, result.margin)


def test_apply_keeps_the_numbering(fitted):
    result, path = fitted
    corner = hc.load_model(path).apply(hc.open_scene(path.with_name("a.hdr"))[:, 20:, 25:])
    assert np.array_equal(corner.labels, result.labels[20:, 25:]) and max(corner.sizes, key=corner.sizes.get) == 4


def test_without_wavelengths_a_subset_s_source_numbers_serve(tmp_path):
    cube = hc.open_scene(write_envi(tmp_path / "a.hdr", STORED, wavelength=None))
    result = hc.cluster(cube.sel(band=[3, 9, 15, 21]), 4)
    write_cube(cube.sel(band=[1, 3, 9, 15, 21]), tmp_path / "b.tif", as_stored=True)
    assert np.array_equal(result.model.apply(hc.open_scene(tmp_path / "b.tif")).labels, result.labels)
    with pytest.raises(hc.HsiclustError, match="has 22 bands"):
        result.model.apply(hc.as_cube(STORED[:22].transpose(1, 2, 0)))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"reflectance_scale_factor": 10000}, "another scale"),
        ({"wavelength": braces(wavelengths(24) + 1200)}, "lacks too much"),
        ({"wavelength": None}, "no wavelengths"),
    ],
)
def test_a_scene_that_does_not_fit_is_refused(fitted, tmp_path, keys, cause):
    with pytest.raises(hc.HsiclustError, match=rf"b\.hdr.*{cause}"):
        hc.load_model(fitted[1]).apply(hc.open_scene(write_envi(tmp_path / "b.hdr", STORED, **keys)), light="keep")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was run",)


def test_damaged_foreign_and_newer_files_are_refused(fitted, tmp_path):
    content, arrays = fitted[1].read_bytes(), dict(np.load(fitted[1]))
    (tmp_path / "cut.npz").write_bytes(content[: len(content) // 2])
    np.savez(tmp_path / "foreign.npz", weights=np.ones(3))
    np.savez(tmp_path / "pickled.npz", **arrays | {"model.values": np.array([Trap()])})
    np.savez(tmp_path / "edited.npz", **arrays | {"model.values": arrays["model.values"][:2]})
    np.savez(
        tmp_path / "newer.npz", **arrays | {"record": json.dumps(json.loads(arrays["record"].item()) | {"format": 99})}
    )
    for name in "cut", "foreign", "pickled", "edited", "newer":
        with pytest.raises(
            hc.HsiclustError, match=rf"{name}\.npz.*{'newer hsiclust' if name == 'newer' else 'damaged'}"
        ):
            hc.load_model(tmp_path / f"{name}.npz")


def test_a_model_keeps_real_spectra_of_its_scene(fitted):
    kept = hc.load_model(fitted[1]).reference
    assert kept.shape == (1920, 18) and {*map(tuple, kept)} == {*map(tuple, STORED[2:20].reshape(18, -1).T)}


def test_fields_may_be_added_to_the_format_and_unknown_ones_are_refused(fitted):
    _, content, arrays = archive.read_archive(fitted[1])
    del content["fields"]["reference"]
    assert archive.unpack(content, arrays).reference is None
    content["fields"]["later"] = 1
    with pytest.raises(archive.UnknownPartError, match=r"Model\.later"):
        archive.unpack(content, arrays)
    with pytest.raises(archive.UnknownPartError):
        archive.unpack({"class": "Popen", "fields": {}}, arrays)
