"""Small text tables, as people type them and spreadsheets save them."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from hsiclust.errors import HsiclustError

MAX_TEXT_BYTES = 16 << 20
NUMBER = r"[-+]?(?:\d{1,3}[,.]\d{3}[.,]\d+|\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_MEASURE = re.compile(rf"{NUMBER}(?:\s*[-\u2013]\s*{NUMBER})?\s*[^\W\d]*")
_FAILED = re.compile(r"nan?|n/a|-?inf|null|#[A-Z/0]+[!?]?", re.IGNORECASE)  # where a number should have been


def read_text(path: Path) -> str:
    """A header, a list or a table."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise HsiclustError(f"{path} is too large for a text file: the limit is {MAX_TEXT_BYTES >> 20} MB.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise HsiclustError(f"Cannot read {path}: {error.strerror}.") from error
    if "\0" in text.rstrip("\0"):
        raise HsiclustError(f"{path} is not in a plain text format. Save it as UTF-8 text (CSV UTF-8 in Excel).")
    return text.rstrip("\0\x1a")


def read_rows(path: Path) -> list[list[str]]:
    """The rows of a table with tabs, semicolons or commas, stripped, without blank rows and `#` comments."""
    return _split(path, _lines(path))


def _lines(path: Path) -> list[str]:
    lines = read_text(path).splitlines()
    return [line for line in lines if line.strip(' \t,;"') and not re.match(r'\s*"?(#(?![A-Z/0]+[!?]|N/A)|sep=)', line)]


def _split(path: Path, lines: list[str], delimiters: str = "\t;|,") -> list[list[str]]:
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    delimiter = next((mark for mark in delimiters if 2 * sum(mark in line for line in bare) > len(bare)), ",")
    try:
        return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]
    except csv.Error as error:
        raise HsiclustError(f"{path} is not a readable table: {error}.") from error


@dataclass
class Column:
    """Numbers as text, with decimal points and perhaps a unit, under a lower-case title that may be empty."""

    title: str
    cells: list[str]


def read_columns(path: Path) -> list[Column]:
    """The columns of numbers in a table. Titles and notes above and below it are passed over."""
    lines = [re.sub(r"(?<=\d)[\u00a0\u202f'](?=\d{3})", "", line) for line in _lines(path)]  # thousands
    rows = _split(path, lines)
    if all(len(row) == 1 for row in rows):
        rows = [_split_at_spaces(row[0]) for row in rows]
    numeric = [n for n, row in enumerate(rows) if any(_MEASURE.fullmatch(c) or _FAILED.fullmatch(c) for c in row)]
    if not numeric:
        raise HsiclustError(f"{path} holds no numbers. Give one row a band.")
    first, last = numeric[0], numeric[-1] + 1
    titles, body = rows[first - 1] if first else [], rows[first:last]
    if first > 1 and len(rows[first - 2]) == len(titles) and all(len(title.strip("([])")) <= 2 for title in titles):
        titles = [" ".join(pair) for pair in zip(rows[first - 2], titles, strict=True)]  # a row of units
    if len(titles) == 1 and len(body[0]) > 1 and len(titles[0].split()) == len(body[0]) and "," not in lines[first]:
        titles = titles[0].split()
    if _has_decimal_commas(path, titles, lines[first:last]):
        body = [[line.strip()] for line in lines[first:last]]
    elif len(body) == 1 and len(titles) != len(body[0]):
        titles, body = titles[:1], [[cell] for cell in body[0] if cell]
    columns = []
    for n in range(max(map(len, body))):
        cells = [row[n] if n < len(row) else "" for row in body]
        odd = [cell for cell in cells if not _MEASURE.fullmatch(cell)]
        if odd and 2 * len(odd) < len(cells):
            row = ", ".join(body[cells.index(odd[0])])
            raise HsiclustError(f"{path}: column {n + 1} needs a number in the row '{row}'. Mend or remove that row.")
        if not odd:
            columns.append(Column(titles[n].lower() if n < len(titles) else "", _with_points(cells)))
    if not columns:
        raise HsiclustError(f"{path} has no column of numbers. Give one row a band.")
    return columns


def _split_at_spaces(line: str) -> list[str]:
    words = line.split()
    return words if all(re.fullmatch(NUMBER, word) for word in words) else [line]


def _with_points(cells: list[str]) -> list[str]:
    """The decimal mark is the last of two in one cell. Else commas are decimal unless they look like thousands."""
    if any(re.search(r"\.\d{3},", cell) for cell in cells):
        return [cell.replace(".", "").replace(",", ".") for cell in cells]
    grouped = all(re.fullmatch(r"\d{3}|\d{1,2},\d{3}", cell) for cell in cells) and any("," not in c for c in cells)
    thousands = grouped or any(re.search(r",\d{3}\.", cell) for cell in cells)
    return [cell.replace(",", "" if thousands else ".") for cell in cells]


def _has_decimal_commas(path: Path, titles: list[str], lines: list[str]) -> bool:
    """Whether rows such as `450,25` are one number each, and not two."""
    matches = [re.fullmatch(r"\s*(\d+)(?:,(\d+))?\s*[^\W\d]*\s*", line) for line in lines]
    pairs = [match.groups() for match in matches if match and match[2]]
    if not all(matches) or not pairs or len(titles) > 1 or len(lines) == 1:
        return False
    wholes, parts = ([int(pair[n]) for pair in pairs] for n in (0, 1))
    if len(pairs) < len(lines) or len(set(wholes)) < len(wholes) or any(part[0] == "0" for _, part in pairs):
        return True
    if max(wholes) <= len(wholes):  # band numbers, then values
        return False
    if titles or max(parts) > 4 * min(parts):  # too uneven for band widths
        return True
    raise HsiclustError(
        f"{path}: '{lines[0].strip()}' could be one number with a decimal comma, or two numbers. Add a header row."
    )
