"""Tables of field points."""

import re
from pathlib import Path

import numpy as np
import shapely

from hsiclust.errors import HsiclustError
from hsiclust.io.tables import Rows, read_rows, with_decimal_points, without_grouping
from hsiclust.labels.classes import fold, listing
from hsiclust.labels.formats.envi_roi import is_roi_text, read_roi_text
from hsiclust.labels.formats.features import LONGITUDE_LATITUDE, MOST_TEXT_BYTES, Features, check_count

# The titles of x and y in each kind of coordinates, the most certain kind first.
_AXES = {
    "degrees": (r"lon|long|lng|longitude?|längengrad|länge|经度", r"lat|latitude?|breitengrad|breite|纬度"),
    "map": (r"x|easting|east|rechtswert|utm ?e", r"y|northing|north|hochwert|utm ?n"),
    "pixels": (r"column|col", r"row"),
}
_QUALIFIERS = r"\b(decimal|dd|deg|degrees?|gps|wgs ?84|point|coord|coordinate|map|utm(?= (x|y|east|north))|m)\b"
_ANGLE = re.compile(
    r"([NSEW]?)\s*([-+]?)(\d+(?:\.\d*)?)(?:[°º\s]+(\d+(?:\.\d*)?)(?:['\u2032\u2019\s]+(\d+(?:\.\d*)?))?)?"
    r"[°º'\"\u2032\u2033\u2019\u201d\s]*([NSEW]?)"
)


def read_points(path: Path, field: str | None) -> Features:
    """A row for each point, under a header that names the coordinates. Or else ENVI's text export of regions."""
    if is_roi_text(path):
        return read_roi_text(path)
    rows = read_rows(path, comments=False, limit=MOST_TEXT_BYTES)
    start, axes = _header(path, rows)
    titles = rows[start]
    # A lone cell below the table is a note, and the header comes again where tables were joined.
    body = [row for row in rows[start + 1 :] if sum(map(bool, row)) > 1 and row != titles]
    body = [row for row in body if not (row[0].startswith("#") and len(row) != len(titles))]
    if body and all(re.fullmatch(r"[(\[]?(-?|m|°|deg|degrees)[)\]]?", cell) for cell in body[0]):  # a row of units
        body = body[1:]
    check_count(len(body), path)
    if wide := next((row for row in body if any(row[len(titles) :])), None):
        raise HsiclustError(
            f"{path.name}: the row '{','.join(wide)[:80]}' has more cells than the header. Put quotes around text "
            "with commas, and write numbers with decimal points."
        )
    table = [[row[index] if index < len(row) else "" for row in body] for index in range(len(titles))]
    kind, places = next(iter(axes.items()))
    if kind == "wkt":
        shapes = shapely.force_2d(shapely.from_wkt([cell or None for cell in table[places[0]]], on_invalid="ignore"))
        if wrong := [cell for cell, shape in zip(table[places[0]], shapes, strict=True) if cell and shape is None]:
            raise HsiclustError(f"{path.name}: '{wrong[0][:60]}' is not a geometry in WKT. Mend or remove its row.")
    else:
        x, y = (_coordinates(table[place], titles[place], kind, path) for place in places)
        if kind == "degrees" and (np.abs(y) > 90).any() and (np.abs(y) <= 180).any():
            raise HsiclustError(
                f"{path.name}: {np.nanmax(np.abs(y)):g} is no latitude. Check it, and whether the columns are swapped."
            )
        shift = 0.5 if kind == "pixels" else 0
        shapes = np.where(np.isnan(x + y), np.array(None), shapely.points(x + shift, y + shift))
    used = {place for pair in axes.values() for place in pair}
    columns = {
        title if titles.count(title) == 1 else f"{title} {index + 1}": _values(table[index])
        for index, title in enumerate(titles)
        if title and index not in used
    }
    crs = LONGITUDE_LATITUDE if kind == "degrees" else None
    return Features(shapes, columns, crs, path.stem, in_pixels=kind == "pixels", may_be_degrees=True)


def _header(path: Path, rows: Rows) -> tuple[int, dict[str, list[int]]]:
    """The header's row, and by kind of coordinates, the columns that hold them."""
    for index, row in enumerate(rows[:50]):
        words = [re.sub(r"[\W_]+", " ", re.sub(r"[(\[].*", "", fold(title))) for title in row]
        words = [re.sub(_QUALIFIERS, "", title).strip() for title in words]
        axes = {}
        for kind, patterns in {"wkt": ("wkt|geometry",), **_AXES}.items():
            found = [[place for place, title in enumerate(words) if re.fullmatch(p, title)] for p in patterns]
            if any(len(places) > 1 for places in found) and all(found):
                twice = listing(row[place] for places in found for place in places)
                raise HsiclustError(f"{path.name} has several columns for one coordinate ({twice}). Keep one of each.")
            if all(found):
                axes[kind] = [places[0] for places in found]
        if axes:
            return index, axes
    first = listing(rows[0]) if rows else "nothing"
    raise HsiclustError(
        f"{path.name} has no columns of coordinates: its first row holds {first}. Add a header row with longitude and "
        "latitude, or x and y, or row and column."
    )


def _coordinates(cells: list[str], title: str, kind: str, path: Path) -> np.ndarray:
    """Numbers, with NaN for an empty cell. Angles may have minutes, seconds and a hemisphere."""
    numbers = []
    for cell, text in zip(cells, with_decimal_points([without_grouping(cell) for cell in cells]), strict=True):
        try:
            numbers.append(float(text) if text.upper() not in ("", "NA", "N/A", "#N/A", "NULL") else np.nan)
        except ValueError:
            if kind == "pixels" or not (angle := _ANGLE.fullmatch(text.upper())):
                raise HsiclustError(f"{path.name}: '{cell[:40]}' under {title} is not a coordinate. Mend it.") from None
            size = float(angle[3]) + float(angle[4] or 0) / 60 + float(angle[5] or 0) / 3600
            numbers.append(-size if angle[2] == "-" or {angle[1], angle[6]} & {"S", "W"} else size)
    return np.array(numbers, float)


def _values(cells: list[str]) -> np.ndarray:
    """A column as numbers if it holds only numbers, so that measurements are not taken for the names of classes."""
    cells = ["" if cell in ("NA", "N/A", "#N/A", "NULL", "nan", "NaN") else cell for cell in cells]
    try:
        return np.array([cell.replace(",", ".") or "nan" for cell in cells], float)
    except ValueError:
        return np.array(cells, object)
