"""Ward's hierarchical clustering of the standardised band images, and the band nearest each cluster's mean."""

from scipy.cluster.hierarchy import cut_tree, ward
from scipy.spatial.distance import pdist

from hsiclust.selection.request import Choice, Request
from hsiclust.selection.vote import central_bands


def choose(request: Request) -> Choice:
    images = request.statistics.band_images()
    return Choice(central_bands(images, cut_tree(ward(pdist(images)), request.count)[:, 0], request.count))
