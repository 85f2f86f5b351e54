"""Reading a saved model of any format."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from hsiclust.errors import HsiclustError
from hsiclust.io.staging import PathLike
from hsiclust.mapping.archive import UnknownPartError, read_archive, unpack
from hsiclust.mapping.migration import from_format_1
from hsiclust.mapping.model import Model


def load_model(path: PathLike) -> Model:
    """Read a saved model. No code in the file is run.

    Parameters
    ----------
    path : path
        What `Model.save` or `--save-model` wrote, in this release or an earlier one.

    Returns
    -------
    Model
        Its `apply` maps other scenes with the same labels.

    Examples
    --------
    >>> hc.cluster(SAMPLE, 3).model.save("model.npz")
    >>> hc.load_model("model.npz").names[1]
    'Cluster 1'
    """
    path = Path(path).expanduser()
    try:
        archive = read_archive(path)
        model = from_format_1(archive) if archive.format == 1 else unpack(archive.content, archive.arrays)
        return replace(model, files=(path.absolute(),))
    except HsiclustError:
        raise
    except UnknownPartError as error:
        raise HsiclustError(
            f"{path} was saved by a newer hsiclust: it has a part {error}. Upgrade to read it."
        ) from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise HsiclustError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:  # a zip, numpy's arrays and JSON fail in many ways
        raise HsiclustError(
            f"{path} is damaged, or is not a model saved by hsiclust. Give a file written by --save-model."
        ) from error
