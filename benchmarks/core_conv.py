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
ABLATED = [
    ("DCKM", "YaleB_32x32"),
    ("DCKM", "olivettifaces"),
    ("ContrastiveDCKM", "olivettifaces"),
    ("DCTLSSC", "ORL_32x32"),
    ("DeConFCluster", "HW"),
    ("DSC", "ORL_32x32"),
    ("DSC", "mnist"),
    ("ODSC", "ORL_32x32"),
    ("ODSC", "mnist"),
]
LAYERS = [
    ("DCKM", "olivettifaces", {"depth": 1}),
    ("DCKM", "olivettifaces", {"activation": "selu"}),
    ("DCKM", "olivettifaces", {"activation": "selu", "n_filters": 3, "kernel_size": 9}),
    ("DCTLSSC", "ORL_32x32", {"depth": 3}),
    ("DSC", "ORL_32x32", {"encoder": "overcomplete"}),
    ("DSC", "ORL_32x32", {"activation": "selu"}),
    ("DSC", "ORL_32x32", {"max_iter": 20, "learning_rate": 1e-3}),
]
# The papers' settings, as far as they carry over, where the default falls short.
WEBKB = {"n_filters": (4, 8, 16), "max_iter": 25, "batch_size": 203, "mu": 0.5}
YALE_B = {"depth": 3, "n_filters": 2, "kernel_size": (5, 3), "learning_rate": 1e-3}


def case(method, data, table, settings=None, **others):
    images = method != "DeConFCluster"
    return Case(method, data, "accuracy", settings=settings or {}, images=images, table=table, **others)


def seeds(method, data):
    return 1 if "DSC" in method and data == "YaleB_32x32" else 3 if data in ("COIL20", "YaleB_32x32") else None


def untrained(method):
    return {"max_iter": 0} | ({"pretrain_iter": 0} if "DSC" in method else {})


CASES = [
    *(
        case(method, data, "reproduction", published=figure, seeds=seeds(method, data))
        for method, figures in PUBLISHED.items()
        for data, figure in figures.items()
    ),
    case("DeConFCluster", "WebKB", "settings", WEBKB, published=0.808, seeds=3),
    case("ODSC", "YaleB_32x32", "settings", YALE_B, published=0.978, seeds=1),
    case("DSC", "YaleB_32x32", "settings", {"depth": 1, "kernel_size": 3, "ridge": 1}, published=0.973, seeds=1),
    *(
        case(method, data, "joint", settings, seeds=seeds(method, data))
        for method, data in ABLATED
        for settings in ({"joint": False}, untrained(method))
    ),
    *(case(method, data, "layers", settings, seeds=3) for method, data, settings in LAYERS),
    *(case(method, "mnist", "noise", noise=noise, seeds=3) for noise in (0.2, 0.5) for method in ("DSC", "ODSC")),
]
