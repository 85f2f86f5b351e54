"""Bytes to text, for every header, table and list."""

import codecs
import locale
import math
from pathlib import Path

from hsiclust.errors import HsiclustError
from hsiclust.io.kinds import kind_of

MAX_TEXT_BYTES = 16 << 20


def decode(content: bytes, source: object) -> str:
    """Text in UTF-8, in UTF-16 with a byte-order mark, or in a Windows code page. `source` names it in a message."""
    from charset_normalizer import from_bytes

    # Short texts cannot tell one code page from another, so there is one candidate: this computer's, or the Western.
    own = codecs.lookup(locale.getencoding()).name
    candidates = ["utf_8", "utf_16", own if own.startswith("cp") else "cp1252"]
    matches = from_bytes(content, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    # The library's own ranking takes some short UTF-8 for a code page, so the first candidate that fits is used.
    match = min(matches, key=lambda match: not match.encoding.startswith("utf"), default=None)
    if match is None:
        raise HsiclustError(f"{source} is in an unknown text encoding. Save it as UTF-8 (CSV UTF-8 in Excel).")
    return str(match)


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    """A whole file of at most `limit` bytes."""
    try:
        if path.stat().st_size > limit:
            raise HsiclustError(f"{path} is too large for a file of its kind: the limit is {limit >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise HsiclustError(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """A header, a list or a table, with Unix line ends."""
    content = read_bytes(path, limit)
    if kind := kind_of(path, binary_only=True):
        raise HsiclustError(f"{path} is {kind.name}, not plain text. Save it as UTF-8 text (CSV UTF-8 in Excel).")
    text = decode(content, path).rstrip("\0\x1a")
    if "\0" in text:
        raise HsiclustError(f"{path} is not in a plain text format. Save it as UTF-8 text (CSV UTF-8 in Excel).")
    return text.replace("\r\n", "\n").replace("\r", "\n")
