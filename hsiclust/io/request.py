"""What a reader is asked for."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    """A file or folder to open, and how."""

    path: Path
    dimensions: int = 3  # of the array that a file of bare arrays must hold: 3, or 2 for labels
    variable: str | None = None
    remote: bool = False  # whether the file may refer to the network
    keep_clouds: bool = False  # whether a product's cloud flags are left unread
