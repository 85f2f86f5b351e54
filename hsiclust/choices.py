"""The methods and limits that the commands and the Python API share. `--help` reads them, so nothing is imported."""

SELECTION_METHODS = ("dtlk", "dctl-ssc", "ssc", "opbs", "ward", "uniform")  # here and below, the default is first
CLUSTERING_METHODS = ("ddl-ssc", "ddl-kmeans", "kmeans")
SPATIAL_FORMS = ("composite", "joint", "none")
PATCH_SIZES = (3, 5, 7)

MOST_CLUSTERS = 500
MOST_DRAWS = 1000
MOST_LAYERS = 4
LARGEST_SEED = 2**32 - 1
WIDEST_SCALE = 129
