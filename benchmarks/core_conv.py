"""The convolutional estimators' rows of the tables that core.py prints."""

from core_cases import Case

PUBLISHED = {
    "DCKM": {"YaleB_32x32": 0.349, "olivettifaces": None, "Yale": None},
    "ContrastiveDCKM": {"YaleB_32x32": 0.214, "olivettifaces": 0.642, "pixraw10P": 0.94},
    "DCTLSSC": {"ORL_32x32": None, "COIL20": None},
    "DeConFCluster": {"100leaves": 0.911, "WebKB": 0.808, "HW": 0.95},
    "DSC": {"ORL_32x32": 0.86, "COIL20": 0.949, "mnist": 0.75, "YaleB_32x32": 0.973},
    "ODSC": {"ORL_32x32": 0.88, "COIL20": 0.975, "mnist": 0.812, "YaleB_32x32": 0.978},
}
CASES = [
    Case(method, data, "accuracy", figure, images=method != "DeConFCluster")
    for method, figures in PUBLISHED.items()
    for data, figure in figures.items()
]
