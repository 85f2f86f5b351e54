"""The set of bands that is best by `selection.criterion` over the whole scene. There are no patches and no vote."""

from hsiclust.selection.criterion import Criterion
from hsiclust.selection.request import Choice, Request


def choose(request: Request) -> Choice:
    criterion = Criterion(request.statistics.correlation, request.statistics.noise)
    return Choice(criterion.best_bands(request.count, request.required))
