"""Labels as they come from the field and from other programs."""

import contextlib
import json
import zipfile

import numpy as np
import pytest
import shapely
from PIL import Image
from pyproj import Transformer

from hsiclust import HsiclustError
from hsiclust.cube.grid import Grid
from hsiclust.labels import open_labels
from hsiclust.labels.formats import features, geojson
from tests.labels.files import GRID, TRUTH, UTM, regions, write_vector
from tests.server import serving

NAMES = ["Forêt", "Grünland", "Reed"]
NUMBERED = dict(enumerate(NAMES, 1))
AREAS = np.select([TRUTH == 2, TRUTH == 5, TRUTH == 7], [1, 2, 3])
PLACES = [(2, 3, 1), (4, 7, 1), (8, 1, 2), (10, 12, 3), (6, 15, 3)]  # row, column, class
POINTS = np.zeros(GRID.shape, int)
for _row, _column, _value in PLACES:
    POINTS[_row, _column] = _value


def degrees(column, row):
    return Transformer.from_crs(UTM, 4326, always_xy=True).transform(*(GRID.transform @ (column, row)))


def sexagesimal(angle, hemisphere):
    return f'"{int(angle)}°{int(angle * 60 % 60)}\'{angle * 3600 % 60:.2f}""{hemisphere}"'


def table(header, row):
    lines = [header]
    for number, (line, column, value) in enumerate(PLACES, 1):
        (lon, lat), (x, y) = degrees(column + 0.5, line + 0.5), GRID.transform @ (column + 0.5, line + 0.5)
        cells = {"lon": lon, "lat": lat, "x": x, "y": y, "row": line, "column": column, "name": NUMBERED[value]}
        lines.append(row.format(n=number, east=sexagesimal(lon, "E"), north=sexagesimal(lat, "N"), **cells))
    return "\n".join(lines) + "\n"


def kml():
    marks = ""
    for shape, name in zip(regions(), NAMES, strict=True):
        ring = " ".join("{}, {},0".format(*degrees(*corner)) for corner in shape.exterior.coords)
        marks += (
            f"<Placemark><name>{name}</name><Polygon><outerBoundaryIs><LinearRing><coordinates>\n{ring}\n"
            "</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>"
        )
    return f'<kml xmlns="urn:kml"><Document><Folder><name>My Places</name>{marks}</Folder></Document></kml>'


def gpx():
    marks = table("", '<wpt lat="{lat}" lon="{lon}"><ele>3{n}</ele><name>{name}</name><sym>Flag</sym></wpt>')
    return f'<gpx xmlns="urn:gpx">{marks}<trk><name>Walk</name><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>'


def roi_text():
    header = "; ENVI Output of ROIs (4.8)\n; Number of ROIs: 3\n; File Dimension: 16 x 12\n"
    for value, name in NUMBERED.items():
        header += f";\n; ROI name: {name}\n; ROI rgb value: {{{value}, 0, 9}}\n; ROI npts: {(value == POINTS).sum()}\n"
    rows = "".join(f"{n:5}{column + 1:5}{row + 1:5}  0.25\n" for n, (row, column, _) in enumerate(PLACES, 1))
    return f"{header};   ID    X    Y    B1\n{rows}"


def roi_xml(system=UTM.wkt):
    found = ""
    for value, shape in enumerate(regions(), 1):
        corners = [corner if system == "none" else GRID.transform @ corner for corner in shape.exterior.coords]
        found += (
            f'<Region name="{NUMBERED[value]}" color="{value},0,9"><GeometryDef><CoordSysStr>{system}</CoordSysStr>'
            f"<Polygon><Exterior><LinearRing><Coordinates>{' '.join(map(str, np.ravel(corners)))}</Coordinates>"
            "</LinearRing></Exterior></Polygon></GeometryDef></Region>"
        )
    return f'<RegionsOfInterest version="1.1">{found}</RegionsOfInterest>'


def roi_pixels():
    region = '<Region name="{name}"><PixelDef><Coordinates>{column} {row}</Coordinates></PixelDef></Region>'
    return f"<RegionsOfInterest>{table('', region)}</RegionsOfInterest>"


def collection(in_degrees=True, **members):
    found = []
    for shape, name in zip(regions(), NAMES, strict=True):
        ring = [degrees(*corner) if in_degrees else GRID.transform @ corner for corner in shape.exterior.coords]
        found.append(
            {"type": "Feature", "properties": {"c": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}
        )
    return json.dumps({"type": "FeatureCollection", "features": found, **members}, ensure_ascii=False)


TEXTS = {
    "plain.csv": (table("longitude,latitude,label", "{lon},{lat},{name}"), POINTS),
    "excel.csv": (
        table("Survey\n\nID;Lat (°);Lon (°);Elevation;Cover", "#{n};{lat};{lon};4{n};{name}").replace(".", ","),
        POINTS,
    ),
    "angles.csv": (table("class,GPS latitude,GPS longitude", "{name},{north},{east}"), POINTS),
    "metres.txt": (table("Easting\tNorthing\tclass", "{x:,}\t{y:,}\t{name}"), POINTS),
    "qgis.csv": (table("X,Y,class", "{lon},{lat},{name}"), POINTS),
    "wkt.csv": (table("WKT,class", "POINT ({x} {y}),{name}"), POINTS),
    "pixels.csv": (table("row,column,class", "{row},{column},{name}"), POINTS),
    "a.gpx": (gpx(), POINTS),
    "roi.txt": (roi_text(), POINTS),
    "pixels.xml": (roi_pixels(), POINTS),
    "roi.xml": (roi_xml(), AREAS),
    "unplaced.xml": (roi_xml("none"), AREAS),
    "a.kml": (kml(), AREAS),
    "typed.geojson": (collection().replace('"Feature"', '"feature"', 1).replace('"type": "Feature",', "", 1), AREAS),
    "old.geojson": (
        collection(False, crs={"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32633"}}),
        AREAS,
    ),
}


def check(path, wanted, field=None):
    labels = open_labels(path, GRID, field)
    assert labels.attrs["names"] == NUMBERED
    assert np.array_equal(labels, wanted)
    return labels


@pytest.mark.parametrize("name", TEXTS)
def test_each_format_gives_the_same_labels(tmp_path, name):
    text, wanted = TEXTS[name]
    for encoding in ["utf-8", "utf-16"] + ["cp1252"] * (not text.startswith("<")):
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
        labels = check(tmp_path / name, wanted)
    if name.startswith("roi"):
        assert labels.attrs["colours"][2] == (2, 0, 9)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", TEXTS)
def test_damaged_text_is_read_or_refused(tmp_path, name):
    random, content = np.random.default_rng(0), TEXTS[name][0].encode()
    scraps = [b"", b"-", b",", b'"', b"\n", b"nan", b"1e999", b"9" * 30, b"\xff", b"[]", b"null", b"<a/>", b" "]
    for _ in range(25):
        start = random.integers(len(content))
        end = start + random.choice([0, 1, 3, 30, len(content)])
        (tmp_path / name).write_bytes(content[:start] + scraps[random.integers(len(scraps))] + content[end:])
        with contextlib.suppress(HsiclustError):
            assert open_labels(tmp_path / name, GRID).shape == GRID.shape


def test_the_class_may_be_a_kml_folder_or_its_data(tmp_path):
    folders = table(
        "",
        "<Folder><name>{name}</name><Placemark><name>{n}</name><ExtendedData><Data name='kind'>"
        "<value>{name}</value></Data></ExtendedData><Point><coordinates>{lon},{lat}</coordinates></Point>"
        "</Placemark></Folder>",
    )
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", f"<kml>{folders}</kml>")
    for field in "folder", "kind":
        check(tmp_path / "a.kmz", POINTS, field)


@pytest.mark.parametrize("encoding", ["UTF-8", "cp1252"])
def test_a_shapefile_zipped_in_its_folder_without_its_cpg(tmp_path, encoding):
    import pyogrio

    shapes = shapely.transform(regions(), lambda points: np.column_stack(GRID.transform @ tuple(points.T)))
    options = {"crs": "EPSG:32633", "geometry_type": "Polygon", "encoding": encoding}
    pyogrio.raw.write(tmp_path / "a.shp", shapely.to_wkb(shapes), [np.array(NAMES, object)], ["c"], **options)
    (tmp_path / "a.cpg").unlink()
    check(tmp_path / "a.shp", AREAS)
    with zipfile.ZipFile(tmp_path / "plots.zip", "w") as archive:
        for part in tmp_path.glob("a.*"):
            archive.write(part, f"plots/{part.name}")
            archive.writestr(f"__MACOSX/plots/._{part.name}", "")
    check(tmp_path / "plots.zip", AREAS)
    with zipfile.ZipFile(tmp_path / "plots.zip", "a") as archive:
        archive.writestr("b.kml", "")
    with pytest.raises(HsiclustError, match=r"several layers \(a, b\)"):
        open_labels(tmp_path / "plots.zip", GRID)
    check(tmp_path / "plots.zip", AREAS, "a:c")


@pytest.mark.parametrize("suffix", [".gpkg", ".fgb"])
def test_marks_of_a_url_in_a_files_name(tmp_path, suffix):
    check(write_vector(tmp_path / f"a{suffix}", regions(), c=NAMES).rename(tmp_path / f"a;b#1{suffix}"), AREAS)


@pytest.mark.parametrize("background", [(0, 0, 0, 255), (255, 255, 255, 255), (9, 9, 9, 0)])
def test_a_painted_mask(tmp_path, background):
    palette = np.array([background, (0, 0, 255, 255), (0, 200, 0, 255), (255, 0, 0, 255)], "u1")
    Image.fromarray(palette[AREAS]).save(tmp_path / "a.png")
    (tmp_path / "names.csv").write_text("#0000ff,Forêt\n#00C800,Grünland\n#ff0000,Reed\n", "utf-8")
    labels = open_labels(tmp_path / "a.png", GRID, class_map=tmp_path / "names.csv")
    assert np.array_equal(labels, AREAS)
    assert (labels.attrs["names"], labels.attrs["colours"][2]) == (NUMBERED, (0, 200, 0))


def test_a_smoothed_painting_is_refused(tmp_path):
    palette = np.array([(0, 0, 0), (0, 0, 255), (0, 200, 0), (255, 0, 0)], "u1")
    Image.fromarray(palette[AREAS]).resize((37, 29), Image.Resampling.BILINEAR).save(tmp_path / "a.png")
    with pytest.raises(HsiclustError, match="smoothing"):
        open_labels(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "site,class\n1,oak", "no columns of coordinates.*site, class"),
        ("a.csv", "lon,lat,class\n13,5x,oak", "'5x' under lat"),
        ("a.csv", "lon,lat,class\n13,2,52,4,oak", "more cells"),
        ("a.csv", "lon,lat,class\n35,139,oak", "swapped"),
        ("a.csv", "PK\x03\x04 [Content_Types].xml", "Excel"),
        ("a.xlsx", "PK\x03\x04 [Content_Types].xml", "Excel.*CSV"),
        ("a.roi", "x", "ENVI Classic.*ASCII"),
        ("a.gpkg", "<!DOCTYPE html>", "web page"),
        ("a.kml", "", "empty"),
        ("a.xml", "<level_X/>", "another kind"),
        ("a.json", '{"geometryType": "esriGeometryPoint", "features": []}', "Esri JSON"),
        ("a.geojson", collection().replace("Polygon", "Polgon", 1), "feature 1"),
        ("a.txt", roi_text()[:-23], "promises 5"),
        ("a.txt", roi_text().replace("16 x 12", "12 x 16"), "an image of"),
    ],
)
def test_refusals_name_what_the_file_is(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(HsiclustError, match=f"{name}.*{cause}"):
        open_labels(tmp_path / name, GRID)


def test_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    (tmp_path / "a.geojson").write_text(collection(), "utf-8")
    monkeypatch.setattr(features, "MOST_FEATURES", 2)
    for path in tmp_path / "a.geojson", write_vector(tmp_path / "a.gpkg", regions(), c=NAMES):
        with pytest.raises(HsiclustError, match="3 features, where the limit is 2"):
            open_labels(path, GRID)
    monkeypatch.setattr(geojson, "MOST_TEXT_BYTES", 10)
    with pytest.raises(HsiclustError, match="too large"):
        open_labels(tmp_path / "a.geojson", Grid((2, 2)))


def test_no_file_makes_us_ask_the_network(tmp_path):
    with serving(tmp_path) as (address, requests):
        virtual = (
            f"<OGRVRTDataSource><OGRVRTLayer name='a'><SrcDataSource>{address}/a.geojson</SrcDataSource>"
            "</OGRVRTLayer></OGRVRTDataSource>"
        )
        files = {f"virtual{suffix}": virtual for suffix in (".gpkg", ".shp", ".fgb", ".json", ".kml", ".csv", ".xml")}
        files["link.geojson"] = collection(crs={"type": "link", "properties": {"href": f"{address}/crs"}})
        files["link.kml"] = f"<kml><NetworkLink><Link><href>{address}/a.kml</href></Link></NetworkLink></kml>"
        files["entity.gpx"] = f'<!DOCTYPE gpx [<!ENTITY a SYSTEM "{address}/a">]><gpx>&a;</gpx>'
        files["crs.xml"] = roi_xml(f"{address}/crs")
        for name, content in files.items():
            (tmp_path / name).write_text(content, "utf-8")
            with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
                archive.writestr(name, content)
            for path in tmp_path / name, tmp_path / "a.zip":
                with pytest.raises(HsiclustError):
                    open_labels(path, GRID)
    assert not requests
