"""Arrays in, arrays out: clustering estimators in scikit-learn's manner, the parts that they share, and metrics.

The public names are listed in `__init__.pyi`, and each is imported on first use.
"""

from typing import Any

import lazy_loader

from hsiclust.errors import require

_NEED_TORCH = ("DCKM", "DCTLSSC", "DSC", "ODSC", "ContrastiveDCKM", "DeConFCluster")
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name in _NEED_TORCH:
        require("torch", "torch", name)
    return _load(name)
