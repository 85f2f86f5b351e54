"""Lists of bands and of wavelengths as users give them: typed, saved from a spreadsheet, or printed as JSON."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hsiclust.cube.bands import Bands, to_nanometres, unit_in_nm
from hsiclust.errors import HsiclustError
from hsiclust.io.tables import NUMBER, Column, read_columns
from hsiclust.io.text import read_text

FORMAT = 1  # of the JSON that select-bands prints
BandList = str | os.PathLike[str] | int | Mapping[str, Any] | Iterable[Any]

_NUMBER, _UNIT = r"(\d{1,9}(?:\.\d*)?|\.\d+)", r"(?: ?((?!to\b|and\b)[^\W\d]+))?"
_TERM = re.compile(rf"{_NUMBER}{_UNIT}(?: ?(?:-|:|to) ?{_NUMBER}{_UNIT})?(?:[ ,;]+(?:and )?|$)")
_EXAMPLES = "Write it like 3,10-20 or 665nm or 450-900nm"


def resolve(spec: BandList, bands: Bands) -> np.ndarray:
    """The numbers, ascending, of the bands that a list means."""
    return bands.numbers[choose(spec, bands)[0]]


def choose(spec: BandList, bands: Bands) -> tuple[np.ndarray, np.ndarray]:
    """Two masks over `bands`: those that a list means, and those that it names outright and not by a wavelength."""
    chosen, named = np.zeros((2, len(bands)), bool)
    for part in _parts(spec):
        part_chosen, part_named = _choose_one(part, bands)
        chosen, named = chosen | part_chosen, named | part_named
    return chosen, named


def _parts(spec: Any) -> list[Any]:
    """The band lists in a list of them, as a repeated option gives. A list of numbers is one band list."""
    several = isinstance(spec, list | tuple) and not all(isinstance(item, Real) for item in spec)
    return list(spec) if several else [spec]


def _choose_one(spec: Any, bands: Bands) -> tuple[np.ndarray, np.ndarray]:
    chosen, named = np.zeros((2, len(bands)), bool)
    if path := file_named(spec):
        text = read_text(path).strip()
        spec = text if re.match(r"[{\[]|\d.*$", text) else _column_of(path, bands)
    elif hasattr(spec, "to_dict") and hasattr(spec, "votes"):
        spec = spec.to_dict()
    if isinstance(spec, str) and re.match(r'\s*\{\s*"', spec):
        try:
            spec = json.loads(spec)
        except ValueError as error:
            raise HsiclustError(f"the band list {path or ''} is not valid JSON: {error}.") from error
    if isinstance(spec, Mapping):
        named[bands.find(_saved(spec))] = True
        return named, named
    if isinstance(spec, Iterable) and not isinstance(spec, str):
        spec = " ; ".join(map(str, np.ravel(list(spec))))
    for low, high, in_nm in _terms(str(spec), bands):
        if in_nm:
            chosen |= _by_wavelength(low, high, bands)
        else:
            if bands.total is None or not 1 <= low < high <= bands.total:  # a range may span bands that are not there
                bands.positions([int(low), int(high)])
            named |= (bands.numbers >= low) & (bands.numbers <= high)
    return chosen | named, named


def files_named(spec: object) -> list[Path]:
    """The files that a band list, or a list of band lists, names."""
    return [path for part in _parts(spec) if (path := file_named(part))]


def file_named(spec: object) -> Path | None:
    """The file that a band list names, if it names one. Of several lists, the first file: `files_named` gives all."""
    if isinstance(spec, list | tuple):
        return next(filter(None, map(file_named, spec)), None)
    if isinstance(spec, os.PathLike):
        return Path(spec)
    if not isinstance(spec, str) or re.fullmatch(r"[\d\s,;-]*", spec) or len(spec) > 4000 or "{" in spec:
        return None
    return Path(spec) if os.path.isfile(spec) or re.search(r"\.[a-zA-Z]{3,4}$", spec) else None  # noqa: PTH113


def _saved(record: Mapping[str, Any]) -> Bands:
    if isinstance(record.get("format"), int) and record["format"] > FORMAT:
        raise HsiclustError(f"the band list has format {record['format']}, from a newer hsiclust. Upgrade to read it.")
    try:
        numbers = np.array(record["bands"], int)
        rest = [
            None if record.get(key) is None else np.array(record[key], float).reshape(len(numbers))
            for key in ("wavelengths", "fwhm", "source_bands")
        ]
        if not len(numbers) or not all(values is None or np.isfinite(values).all() for values in rest):
            raise ValueError("a value is missing")
    except (KeyError, TypeError, ValueError) as error:
        raise HsiclustError("the band list is not the JSON that select-bands --json prints.") from error
    return Bands(numbers, rest[0], rest[1], None if rest[2] is None else rest[2].astype(int), record.get("band_count"))


def _terms(typed: str, bands: Bands) -> list[tuple[float, float, bool]]:
    """Each term's two ends, and whether they are nanometres."""
    text = re.sub(r"[\[\](){}\"']|(?i:\bbands?\b)", " ", re.sub(r"[\u2010-\u2015\u2212]|\.\.+", "-", typed))
    text = " ".join(text.split()).strip(" ,;").lower()
    text = re.sub(r"(?<=\d),(?=\d)" if ";" in text else r"(?<=\b0),(?=\d+ ?(?:-|[^\W\d]))", ".", text)
    if doubt := re.search(r"(?<![\d.])\d,\d+ ?(?:[uµμ]m|micro)", text):
        raise HsiclustError(
            f"'{doubt[0]}' could be one number or two. Write a decimal point, or a space after the comma."
        )
    terms: list[tuple[str, float, float, list[float]]] = []  # as typed, the two ends, and their units in nm
    at = 0
    while at < len(text) or not terms:
        match = _TERM.match(text, at)
        sizes = [unit_in_nm(unit) for unit in match.group(2, 4) if unit] if match else []
        if not match or None in sizes:
            raise HsiclustError(f"cannot read '{text[at : at + 30]}' in the band list. {_EXAMPLES}.")
        low, high = float(match[1]), float(match[3] or match[1])
        terms.append((match[0].strip(" ,;"), low, high, [size for size in sizes if size]))
        at = match.end()
    last_unit, found = terms[-1][3], []
    for term, low, high, units in terms:
        is_number = low.is_integer() and high.is_integer()
        if not units and last_unit and bands.wavelengths is not None:  # as in 450, 550, 650 nm
            could_be_length = 0.95 * bands.wavelengths.min() <= low * last_unit[-1] <= bands.wavelengths.max()
            if could_be_length and is_number and high <= bands.numbers.max() and last_unit[-1] == 1:
                raise HsiclustError(f"'{term}' could be a band number or a wavelength. Give its unit, or put it last.")
            units = last_unit if could_be_length and not (is_number and high <= bands.numbers.max()) else []
        if not units and not is_number:
            raise HsiclustError(f"'{term}' is not a band number. A wavelength needs its unit, as in 665nm.")
        ends = (low * units[0], high * units[-1]) if units else (low, high)
        found.append((min(ends), max(ends), bool(units)))
    return found


def _by_wavelength(low: float, high: float, bands: Bands) -> np.ndarray:
    centres = bands.wavelengths
    if centres is None:
        raise HsiclustError("it has no wavelengths. Name bands by number, or give wavelengths with --wavelengths.")
    if low < high:
        mask = (centres >= low - 1e-6) & (centres <= high + 1e-6)
    else:
        nearest = np.abs(centres - low).argmin()
        spacing = np.median(np.diff(np.sort(centres))) if len(centres) > 1 else 0
        tolerance = max(min(spacing, 20), 5) if bands.fwhm is None else max(bands.fwhm[nearest], 5)
        mask = (np.arange(len(centres)) == nearest) & (abs(centres[nearest] - low) <= tolerance)
    if not mask.any() and (low == high or high < centres.min() or low > centres.max()):
        asked = f"near {low:g}" if low == high else f"in {low:g}-{high:g}"
        raise HsiclustError(f"no band lies {asked} nm: the wavelengths span {centres.min():g}-{centres.max():g} nm.")
    return mask


def _titled(columns: list[Column], pattern: str) -> Column | None:
    return next((column for column in columns if re.search(pattern, column.title)), None)


_WIDTH, _WAVELENGTH = (
    r"fwhm|width",
    r"^(?!.*(fwhm|width)).*(wave|welle|onde|lambda|cent|nanomet|micro[mn]|\bwv?l\b|\bnm\b|[uµμ]m\b)",
)


def _lengths(column: Column, widths: Column | None = None) -> tuple[np.ndarray | None, np.ndarray | None]:
    def numbers(cells: list[str]) -> np.ndarray:
        return np.array([re.sub(r"\s*[^\W\d]*$", "", cell) for cell in cells], float)

    unit = next(
        (word for word in re.findall(r"[^\W\d_]+", f"{column.cells[0]} {column.title}") if unit_in_nm(word)), ""
    )
    try:
        centres, fwhm = to_nanometres(numbers(column.cells), numbers(widths.cells) if widths else None, unit)
    except ValueError:
        return None, None
    if centres is not None and fwhm is not None and fwhm.mean() > centres.mean():  # µm beside nm
        fwhm = fwhm / 1e3
    return centres, fwhm


def _column_of(path: Path, bands: Bands) -> BandList:
    """A table's wavelengths if it has them, as they hold in any file; else its band numbers."""
    columns = read_columns(path)
    lengths = _titled(columns, _WAVELENGTH)
    numbers = _titled([column for column in columns if column is not lengths], "band|channel")
    centres = _lengths(lengths)[0] if lengths else None
    if centres is not None and numbers and all(map(str.isdigit, numbers.cells)):
        return {"bands": numbers.cells, "wavelengths": centres}
    if centres is not None:
        return [f"{centre:f}nm" for centre in centres]
    if numbers or len(columns) == 1:
        return [f"{float(cell):g}" if re.fullmatch(NUMBER, cell) else cell for cell in (numbers or columns[0]).cells]
    raise HsiclustError(f"{path} has several columns. Add a header row that calls one 'band' or 'wavelength'.")


def read_wavelengths(
    given: str | os.PathLike[str] | ArrayLike, count: int | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Wavelengths and perhaps widths in nanometres, from numbers, a table or a header. `count` is how many belong."""
    if not isinstance(given, str | os.PathLike):
        name, (centres, fwhm) = "The list", to_nanometres(np.asarray(given, float).ravel(), None, None)
    elif Path(given).suffix.lower() == ".hdr":
        from hsiclust.io.header import Header

        name, (centres, fwhm) = str(given), Header.read(Path(given)).wavelengths(count or 0)
    else:
        name, columns = str(given), read_columns(Path(given))
        counters = [[str(n + start) for n in range(len(columns[0].cells))] for start in (0, 1)]
        if len(columns) > 1:
            columns = [c for c in columns if [cell.removesuffix(".0") for cell in c.cells] not in counters] or columns
        lengths, widths = _titled(columns, _WAVELENGTH), _titled(columns, _WIDTH)
        if not lengths and (len(columns) > 2 or (len(columns) == 2 and columns[1].title and not widths)):
            raise HsiclustError(f"{name} has several columns. Add a header row that calls one 'wavelength'.")
        if not lengths and len(columns) == 2:
            widths = columns[1]
        centres, fwhm = _lengths(lengths or columns[0], widths)
        if centres is not None and fwhm is not None and not lengths and (fwhm > centres / 2).any():
            raise HsiclustError(
                f"{name}: its columns are not wavelengths and widths. Add a header row that names them."
            )
    if centres is None and count is None:
        raise HsiclustError(f"{name} gives no wavelengths. Add a header row that calls one column 'wavelength'.")
    if centres is None or len(centres) != (count or len(centres)):
        found = "no" if centres is None else len(centres)
        raise HsiclustError(f"{name} gives {found} wavelengths, but the scene has {count} bands. Give one for each.")
    return centres, fwhm
