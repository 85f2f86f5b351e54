"""ENVI headers."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from hsiclust.cube.bands import to_nanometres, wavelengths_in_names
from hsiclust.errors import HsiclustError
from hsiclust.io.text import read_text

_LAYOUT = {"samples", "lines", "bands", "data type", "interleave", "byte order", "header offset"}


@dataclass(frozen=True)
class Header:
    """A header's values as text, without their braces, by lower-case key."""

    path: Path
    values: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(read_text(path), path)

    @classmethod
    def parse(cls, text: str, path: Path) -> Self:
        lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith(";")]
        if not lines or not lines[0].upper().startswith("ENVI"):
            raise HsiclustError(f"{path} is not an ENVI header: its first line must be ENVI.")
        values: dict[str, str] = {}
        rest = lines[:0:-1]
        while rest:
            key, equals, value = rest.pop().partition("=")
            key, value = " ".join(key.lower().split()), value.strip()
            if not equals:
                continue
            if not value and rest and rest[-1].startswith("{"):
                value = rest.pop()
            if value.startswith("{"):
                parts = [value[1:]]
                while "}" not in parts[-1]:
                    if not rest:
                        raise HsiclustError(f"{path}: the list '{key}' has no closing brace. The header is incomplete.")
                    parts.append(rest.pop())
                value = "\n".join(parts).partition("}")[0].strip()
            else:
                value = value.partition(";")[0].strip()
            if key in _LAYOUT and values.get(key, value).lower() != value.lower():
                raise HsiclustError(f"{path} gives '{key}' twice, as {values[key]} and {value}. Remove the wrong one.")
            if value:
                values[key] = value
        return cls(path, values)

    def get(self, key: str, default: str = "") -> str:
        return self.values.get(key, default)

    def items(self, key: str) -> list[str]:
        """A list's entries, or none if the key is absent."""
        text = self.get(key).removesuffix(",")
        return [item.strip() for item in text.split(",")] if text else []

    def number(self, key: str) -> float | None:
        found = self.numbers(key, 1)
        return None if found is None else float(found[0])

    def integer(self, key: str, default: int | None = None, least: int = 0) -> int:
        found = self.number(key)
        if found is None and default is None:
            raise HsiclustError(f"{self.path} does not give '{key}'. Add a line '{key} = ...' to the header.")
        if found is not None and not (found.is_integer() and found >= least):
            raise HsiclustError(f"{self.path}: '{key}' must be a whole number from {least}, not {self.get(key)[:40]}.")
        return int(found if found is not None else default or 0)

    def numbers(self, key: str, count: int) -> np.ndarray | None:
        """A list that must have `count` numbers if it is there."""
        words = re.sub(r";.*", "", self.get(key)).replace(",", " ").split()
        if not words:
            return None
        try:
            found = np.array(words, float)
        except ValueError:
            raise HsiclustError(f"{self.path}: '{key}' must hold numbers, not '{self.get(key)[:40]}'.") from None
        if len(found) != count:
            raise HsiclustError(
                f"{self.path}: '{key}' has {len(found)} values where {count} belong. Mend or remove it."
            )
        return found

    def wavelengths(self, count: int) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Wavelengths and widths in nanometres."""
        centres = self.numbers("wavelength", count)
        if centres is None and len(names := self.items("band names")) == count:
            return to_nanometres(wavelengths_in_names(names), None, "nm")
        return to_nanometres(centres, self.numbers("fwhm", count), self.get("wavelength units"))

    def calibration(self, count: int) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Gains and offsets. Those for reflectance count where the header has no others."""
        kind = "data" if self.get("data gain values") or self.get("data offset values") else "data reflectance"
        return self.numbers(f"{kind} gain values", count), self.numbers(f"{kind} offset values", count)

    @property
    def factor(self) -> float:
        """What values are divided by to give reflectance."""
        factor = self.number("reflectance scale factor")
        if factor is not None and not 0 < factor < math.inf:
            raise HsiclustError(f"{self.path}: 'reflectance scale factor' must be above 0, not {factor:g}.")
        return factor or 1.0

    @property
    def nodata(self) -> float | None:
        absent = self.get("data ignore value").lower() in ("none", "null", "n/a", "na")
        return None if absent else self.number("data ignore value")

    @property
    def image_suffixes(self) -> tuple[str, ...]:
        """Those of the TIFF or JPEG 2000 file that the header describes; none if it describes a raw binary."""
        kind = self.get("file type").lower().replace(" ", "")
        return (".tif", ".tiff", ".gtiff") if "tiff" in kind else (".jp2", ".j2k") if "jpeg2000" in kind else ()
