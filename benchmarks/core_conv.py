"""The convolutional estimators' rows of the tables that core.py prints."""

from core_cases import Case

PUBLISHED = {
    "DCKM": {"YaleB_32x32": 0.349, "olivettifaces": None, "Yale": None},
    "ContrastiveDCKM": {"YaleB_32x32": 0.214, "olivettifaces": 0.642, "pixraw10P": 0.94},
    "DCTLSSC": {"ORL_32x32": None},
    "DeConFCluster": {"100leaves": 0.911, "WebKB": 0.808, "HW": 0.95},
    "DSC": {"ORL_32x32": 0.86, "COIL20": 0.949, "mnist": 0.75, "YaleB_32x32": 0.973},
    "ODSC": {"ORL_32x32": 0.88, "COIL20": 0.975, "mnist": 0.812, "YaleB_32x32": 0.978},
}
STAGES = [
    ("DSC", "YaleB_32x32", {"local_contrast": False}),
    ("DCKM", "YaleB_32x32", {"joint": False}),
    ("DCKM", "olivettifaces", {"joint": False}),
    ("DCKM", "olivettifaces", {"depth": 1}),
    ("DCKM", "olivettifaces", {"activation": "selu"}),
    ("DCKM", "olivettifaces", {"activation": "selu", "n_filters": 3, "kernel_size": 9, "init": "k-means++"}),
    ("DCTLSSC", "ORL_32x32", {"joint": False}),
    ("DCTLSSC", "ORL_32x32", {"depth": 3}),
    ("DSC", "ORL_32x32", {"joint": False}),
    ("DSC", "ORL_32x32", {"encoder": "overcomplete"}),
    ("DSC", "ORL_32x32", {"activation": "selu"}),
    ("DSC", "ORL_32x32", {"max_iter": 20, "learning_rate": 1e-3}),
]


def case(method, data, table, settings=None, **others):
    images = method != "DeConFCluster"
    return Case(method, data, "accuracy", settings=settings or {}, images=images, table=table, **others)


CASES = [
    *(
        case(method, data, "defaults", published=figure, seeds=1 if data in ("COIL20", "YaleB_32x32") else None)
        for method, figures in PUBLISHED.items()
        for data, figure in figures.items()
    ),
    *(case(method, data, "stages", settings, seeds=1) for method, data, settings in STAGES),
    *(case(method, "mnist", "noise", noise=0.5, seeds=1) for method in ("DSC", "ODSC")),
]
