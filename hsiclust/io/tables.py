"""Small text tables, as people type them and spreadsheets save them."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from hsiclust.errors import HsiclustError
from hsiclust.io.text import MAX_TEXT_BYTES, read_text

Rows = list[list[str]]
NUMBER = r"[-+]?(?:\d{1,3}[,.]\d{3}[.,]\d+|\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_MEASURE = re.compile(rf"{NUMBER}(?:\s*[-\u2013]\s*{NUMBER})?\s*[^\W\d]*")  # a number or a range, and perhaps a unit
_FAILED = re.compile(r"nan?|n/a|-?inf|null|#[A-Z/0]+[!?]?", re.IGNORECASE)  # where a number should have been
_NEARLY_A_NUMBER = re.compile(r"\D{0,12}\d{1,4}([.,]\d+)?\D{0,12}")  # such as "about 2" or "665?"
_TITLE = re.compile(r"band(?![ _]?\d)|channel(?![ _]?\d)|wave|welle|lambda|cent(er|re)|fwhm|width", re.IGNORECASE)
_UNIT = re.compile(r"[(\[]?(|\D|[nuµμ]m|no\.?|units?|(nano|micro)\w+)[)\]]?", re.IGNORECASE)
# A spreadsheet's error, such as #N/A, and a colour, such as #00ff00, are cells and not comments.
_COMMENT = re.compile(r'\s*"?#(?![A-Z/0]+[!?]|N/A|[0-9a-fA-F]{6}\b)')


def read_rows(path: Path, comments: bool = True, limit: int = MAX_TEXT_BYTES) -> Rows:
    """The stripped cells of a table with tabs, semicolons, bars or commas, without its blank rows.

    With `comments`, rows that start with # are left out too.
    """
    lines = read_text(path, limit).split("\n")
    lines = [line for line in lines if line.strip(' \t,;"') and not re.match(r'\s*"?sep=', line)]
    lines = [line for line in lines if not (comments and _COMMENT.match(line))]
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines[:1000]]
    # Commas come last, as they may be decimal marks. A delimiter is in half of the lines or more.
    common = (mark for mark in "\t;|" if 2 * sum(mark in line for line in unquoted) >= len(unquoted))
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=next(common, ","), skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in reader]
    except csv.Error as error:
        raise HsiclustError(f"{path} is not a readable table: {error}.") from error


@dataclass
class Column:
    """Numbers as text, with decimal points and perhaps a unit, under a lower-case title that may be empty."""

    title: str
    cells: list[str]


def read_columns(path: Path) -> list[Column]:
    """The columns of numbers in a table of bands. Titles and notes above and below it are passed over."""
    rows = [[without_grouping(cell) for cell in row] for row in read_rows(path)]
    if all(len(row) == 1 for row in rows):
        rows = [_split_at_spaces(row[0]) for row in rows]
    titles, body = _titles_and_body(path, rows)
    if len(titles) == 1 and len(titles[0].split()) == len(body[0]) > 1 and not _may_be_one_number(body[0]):
        titles = titles[0].split()
    if _has_decimal_commas(path, titles, body):
        body = [[",".join(row)] for row in body]
    elif len(body) == 1 and len(titles) != len(body[0]):  # a list along one line
        titles, body = titles[:1], [[cell] for cell in body[0] if cell]
    columns = []
    for index in range(max(map(len, body))):
        title = titles[index].lower() if index < len(titles) else ""
        cells = [row[index] if index < len(row) else "" for row in body]
        odd = [cell for cell in cells if not _MEASURE.fullmatch(cell)]
        if not odd:
            columns.append(Column(title, with_decimal_points(cells)))
        elif 2 * len(odd) < len(cells) or (_TITLE.search(title) and len(odd) < len(cells)):
            row = ", ".join(body[cells.index(odd[0])])
            raise HsiclustError(f"{path}: column {index + 1} needs a number in the row '{row}'. Mend or remove it.")
    if not columns:
        raise HsiclustError(f"{path} has no column of numbers. Give one row a band.")
    return columns


def _titles_and_body(path: Path, rows: Rows) -> tuple[list[str], Rows]:
    """The body includes a first or last row whose number is mistyped, so that it is refused and not passed over."""
    numeric = [index for index, row in enumerate(rows) if any(map(_is_number, row))]
    if not numeric:
        raise HsiclustError(f"{path} holds no numbers. Give one row a band.")
    first, last = numeric[0], numeric[-1] + 1
    width = sum(map(bool, rows[first]))

    def is_mistyped(row: list[str]) -> bool:
        return any(_NEARLY_A_NUMBER.fullmatch(cell) for cell in row) and not any(map(_TITLE.search, row))

    while last < len(rows) and (is_mistyped(rows[last]) or sum(map(bool, rows[last])) == width > 1):
        last += 1
    headers = [index for index in range(first) if any(map(_TITLE.search, rows[index]))]
    if headers and sum(map(bool, rows[headers[-1]])) >= width and _is_header(rows[headers[-1]]):
        titles, body = rows[headers[-1]], rows[headers[-1] + 1 : last]
        if len(body[0]) <= len(titles) and all(map(_UNIT.fullmatch, body[0])) and not is_mistyped(body[0]):
            units = body.pop(0) + [""] * len(titles)
            titles = [f"{title} {unit}" for title, unit in zip(titles, units, strict=False)]
        return titles, body
    while first and is_mistyped(rows[first - 1]):
        first -= 1
    return rows[first - 1] if first else [], rows[first:last]


def _is_header(row: list[str]) -> bool:
    """A line such as "My bands" above the header is a caption, and not the header itself."""
    return sum(map(bool, row)) > 1 or bool(_TITLE.match("".join(row)) and len("".join(row).split()) <= 2)


def _is_number(cell: str) -> bool:
    return bool(_MEASURE.fullmatch(cell) or _FAILED.fullmatch(cell))


def _split_at_spaces(line: str) -> list[str]:
    words = line.split()
    return words if all(re.fullmatch(NUMBER, word) for word in words) else [line]


def without_grouping(cell: str) -> str:
    """A number without the narrow spaces or apostrophes that mark its thousands, and with a plain minus sign."""
    return re.sub(r"(?<=\d)[\u00a0\u202f'\u2019](?=\d{3})", "", cell).replace("\u2212", "-")


def with_decimal_points(cells: list[str]) -> list[str]:
    """Of two marks in one cell, the last is the decimal one. A lone comma is too, unless it groups thousands."""
    if any(re.search(r"\.\d{3},", cell) for cell in cells):
        return [cell.replace(".", "").replace(",", ".") for cell in cells]
    grouped = all(re.fullmatch(r"\d{3}|\d{1,2},\d{3}", cell) for cell in cells) and any("," not in c for c in cells)
    thousands = grouped or any(re.search(r",\d{3}[.,]", cell) for cell in cells)
    return [cell.replace(",", "" if thousands else ".") for cell in cells]


def _may_be_one_number(row: list[str]) -> re.Match[str] | None:
    return re.fullmatch(r"(\d+)(?:,(\d+))?\s*[^\W\d]*", ",".join(row))


def _has_decimal_commas(path: Path, titles: list[str], body: Rows) -> bool:
    """Whether rows such as `450,25` are one number each, and not two."""
    matches = [_may_be_one_number(row) for row in body]
    pairs = [match.groups() for match, row in zip(matches, body, strict=True) if match and len(row) == 2]
    if not all(matches) or not pairs or len(titles) > 1 or len(body) == 1:
        return False
    wholes, parts = ([int(pair[side]) for pair in pairs] for side in (0, 1))
    if len(pairs) < len(body) or len(set(wholes)) < len(wholes) or any(part[0] == "0" for _, part in pairs):
        return True
    if max(wholes) <= len(wholes):  # band numbers, then values
        return False
    if titles or max(parts) > 4 * min(parts):  # too uneven for band widths
        return True
    raise HsiclustError(
        f"{path}: '{','.join(body[0])}' could be one number with a decimal comma, or two numbers. Add a header row."
    )
