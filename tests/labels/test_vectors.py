import json

import numpy as np
import pytest
import shapely
from rasterio.control import GroundControlPoint
from rasterio.features import rasterize
from rasterio.transform import Affine
from rasterio.warp import transform_geom
from shapely import Point, box

from hsiclust import HsiclustError
from hsiclust.cube.grid import Grid
from hsiclust.labels import open_labels, open_mask, pixels
from tests.labels.files import GRID, TRUTH, UTM, regions, write_vector

pytestmark = pytest.mark.filterwarnings("ignore:'crs' was not provided")
NUMBERS, NAMES = [2, 5, 7], ["Água", "forest", "Reed"]


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
@pytest.mark.parametrize("cells", [NUMBERS, [2.0, 5.0, 7.0], ["2", " 5", "7.0"]])
def test_numbered_polygons(tmp_path, suffix, cells):
    labels = open_labels(write_vector(tmp_path / f"a{suffix}", regions(), cover=cells), GRID)
    assert np.array_equal(labels, TRUTH)
    assert labels.attrs["names"] == labels.attrs["outside"] == {}


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_names_that_differ_in_case_or_spacing_are_one_class(tmp_path, suffix):
    labels = open_labels(write_vector(tmp_path / f"a{suffix}", regions(), cover=["Rêed", "Bog", " rêed "]), GRID)
    assert labels.attrs["names"] == {1: "Bog", 2: "Rêed"}
    assert np.array_equal(labels, (TRUTH > 0) * 2 - (TRUTH == 5))


def test_longitudes_and_latitudes_are_reprojected(tmp_path):
    shapes = shapely.transform(regions(), lambda points: np.column_stack(GRID.transform @ tuple(points.T)))
    features = [
        {"type": "Feature", "properties": {"c": value}, "geometry": transform_geom(UTM, "EPSG:4326", shape)}
        for shape, value in zip(shapes, NUMBERS, strict=True)
    ]
    features.append({"type": "Feature", "properties": {"c": 2}, "geometry": Point(105, 0).__geo_interface__})
    (tmp_path / "a.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    labels = open_labels(tmp_path / "a.json", GRID)
    assert np.array_equal(labels, TRUTH)
    assert labels.attrs["outside"] == {2: 1}


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_without_a_crs_the_scenes_is_taken(tmp_path, suffix, caplog):
    assert np.array_equal(open_labels(write_vector(tmp_path / f"a{suffix}", regions(), None, c=NUMBERS), GRID), TRUTH)
    assert "no usable CRS" in caplog.text


@pytest.mark.parametrize(("suffix", "down"), [(".gpkg", -1), (".shp", 1), (".geojson", -1)])
def test_pixel_coordinates_on_a_scene_without_georeferencing(tmp_path, suffix, down):
    path = write_vector(tmp_path / f"a{suffix}", regions(), None, to_map=Affine.scale(1, down), c=NUMBERS)
    assert np.array_equal(open_labels(path, Grid(GRID.shape)), TRUTH)


def test_degrees_are_not_taken_for_pixels(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", [box(8.1, 4.1, 8.2, 4.2)], "EPSG:4326", to_map=Affine.identity(), c=[1])
    with pytest.raises(HsiclustError, match="no map grid"):
        open_labels(path, Grid(GRID.shape))


def test_control_points_place_polygons(tmp_path):
    corners = [(0, 0), (0, 16), (12, 0), (12, 16)]
    points = tuple(GroundControlPoint(row, col, *(GRID.transform @ (col, row))).asdict() for row, col in corners)
    path = write_vector(tmp_path / "a.gpkg", regions(), c=NUMBERS)
    assert np.array_equal(open_labels(path, Grid(GRID.shape, gcps=points, gcp_crs=UTM)), TRUTH)


def test_points_small_plots_and_labels_outside(tmp_path):
    shapes = [
        shapely.MultiPoint([(0.1, 0.9), (3.5, 2.5), (3.6, 2.4), (-0.1, 4), (16, 4)]),
        box(5.1, 5.1, 5.3, 5.3),
        box(14, 10, 20, 12),
        box(100, 100, 103, 102),
    ]
    labels = open_labels(write_vector(tmp_path / "a.gpkg", shapes, c=[1, 2, 3, 4]), GRID)
    assert np.argwhere(labels.values == 1).tolist() == [[0, 0], [2, 3]]
    assert np.argwhere(labels.values == 2).tolist() == [[5, 5]]
    assert labels.attrs["outside"] == {1: 2, 3: 8, 4: 6}


def test_pixels_claimed_by_two_classes_are_left_out_unless_those_merge(tmp_path):
    shapes = [box(0, 0, 3, 2), box(2, 0, 5, 2), box(4, 0, 6, 2), Point(0.5, 0.5), Point(9.2, 0.5), Point(9.7, 0.5)]
    path = write_vector(tmp_path / "a.gpkg", shapes, c=[1, 2, 2, 2, 1, 2])
    labels = open_labels(path, GRID)
    assert labels.values[:2, :10].tolist() == [[0, 1, 0, 2, 2, 2, 0, 0, 0, 0], [1, 1, 0, 2, 2, 2, 0, 0, 0, 0]]
    assert labels.attrs["contested"] == {1: 4, 2: 4}
    merged = open_labels(path, GRID, class_map={2: 1})
    assert (merged.values.sum(), merged.attrs["contested"]) == (13, {})


@pytest.mark.parametrize("seed", range(3))
def test_burning_in_strips_agrees_with_burning_each_class_whole(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(pixels, "STRIP_PIXELS", 40)
    random = np.random.default_rng(seed)
    shapes = shapely.buffer(shapely.points(random.uniform(0, 13, (12, 2))), random.uniform(1.2, 2.5, 12))
    values = random.integers(1, 4, 12)
    claims = np.array([rasterize(shapes[values == value], GRID.shape) for value in np.unique(values)])
    wanted = np.where(claims.sum(0) == 1, np.unique(values)[claims.argmax(0)], 0)
    assert np.array_equal(open_labels(write_vector(tmp_path / "a.gpkg", shapes, c=values), GRID), wanted)


def test_features_without_geometry_or_class_are_reported(tmp_path, caplog):
    bow_tie = shapely.Polygon([(-2, 0), (1, 1), (1, 0), (-2, 1)])
    shapes = [*regions(), None, shapely.Polygon(), box(0, 0, 1, 1), box(0, 5, 1, 6), bow_tie]
    path = write_vector(tmp_path / "a.gpkg", shapes, c=[*NUMBERS, 3, 3, np.nan, 0, 2])
    assert np.array_equal(open_labels(path, GRID, class_map={0: 0}).values.ravel()[1:], TRUTH.ravel()[1:])
    for words in ("2 of 8 features, which have no geometry", "1 of 8 features, which have no class"):
        assert words in caplog.text
    assert open_labels(path, GRID, class_map={0: "Water"}).attrs["names"] == {1: "Water"}


def test_no_field_option_is_needed_without_a_real_choice(tmp_path):
    fields = {"id": [1, 2, 3], "size": [0.5, 1.5, 2.5], "code": NUMBERS, "name": NAMES, "ink": ["#010203"] * 3}
    labels = open_labels(write_vector(tmp_path / "a.gpkg", regions(), **fields), GRID)
    assert np.array_equal(labels, TRUTH)
    assert labels.attrs["names"] == dict(zip(NUMBERS, NAMES, strict=True))
    assert labels.attrs["colours"][5] == (1, 2, 3)


def test_a_choice_of_fields_lists_their_classes(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", regions(), coarse=["wet", "dry", "wet"], fine=NAMES)
    for field in (None, "nothing"):
        with pytest.raises(HsiclustError, match="coarse: dry, wet\n  fine: forest, Reed, Água"):
            open_labels(path, GRID, field)
    assert open_labels(path, GRID, "Coarse").attrs["names"] == {1: "dry", 2: "wet"}


def test_several_layers(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", regions(), layer="train", c=NUMBERS, only=NUMBERS)
    write_vector(path, regions()[:1], layer="test", c=[9])
    with pytest.raises(HsiclustError, match=r"LAYER:FIELD.*\n  train \(fields: c, only\)\n  test"):
        open_labels(path, GRID, "c")
    assert [int(open_labels(path, GRID, field).max()) for field in ("test:", "train:c", "only")] == [9, 7, 7]


def test_colours_of_a_qgis_style(tmp_path):
    (tmp_path / "a.qml").write_text(
        '<qgis><renderer-v2 attr="c"><categories><category symbol="0" value="Reed"/></categories><symbols><symbol '
        'name="0"><layer><Option><Option name="color" value="4,5,6,255,rgb:0,0,0,1"/></Option></layer></symbol>'
        "</symbols></renderer-v2></qgis>"
    )
    assert open_labels(write_vector(tmp_path / "a.shp", regions(), c=NAMES), GRID).attrs["colours"] == {2: (4, 5, 6)}


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_a_folder_whose_name_looks_like_an_archive(tmp_path, suffix):
    (tmp_path / "plain").mkdir()
    write_vector(tmp_path / "plain" / f"a{suffix}", regions(), c=NUMBERS)
    assert np.array_equal(open_labels((tmp_path / "plain").rename(tmp_path / "!work") / f"a{suffix}", GRID), TRUTH)


def test_a_mask_needs_no_field(tmp_path):
    assert np.array_equal(open_mask(write_vector(tmp_path / "a.gpkg", regions()), GRID), TRUTH > 0)


def test_refusals_name_the_file_and_the_cause(tmp_path):
    (tmp_path / "junk.gpkg").write_bytes(b"not a database")
    write_vector(tmp_path / "part.shp", regions(), c=NUMBERS).with_suffix(".shx").unlink()
    write_vector(tmp_path / "far.gpkg", [box(50, 50, 60, 60)], c=[1])
    write_vector(tmp_path / "plain.gpkg", regions(), size=[0.5, 1, 2])
    write_vector(tmp_path / "twice.gpkg", regions()[:1] * 2, c=[1, 2])
    cut = write_vector(tmp_path / "cut.shp", regions(), c=NUMBERS)
    cut.write_bytes(cut.read_bytes()[:-100])
    causes = {
        "cut.shp": "truncated",
        "cut.dbf": "not a label layer",
        "junk.gpkg": "cannot be read",
        "part.shp": "together",
        "far.gpkg": "do not overlap",
        "plain.gpkg": "no field of class names",
        "twice.gpkg": "overlaps one of another class",
        "absent.gpkg": "does not exist",
    }
    for name, cause in causes.items():
        with pytest.raises(HsiclustError, match=f"{name}.*{cause}"):
            open_labels(tmp_path / name, GRID)
