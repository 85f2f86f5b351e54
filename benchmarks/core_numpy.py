"""The numpy estimators' rows of the tables that core.py prints. Published figures are the thesis's, or ODSC's."""

from core_cases import CORPORA, Case

IMAGES = ("COIL20", "YaleB_32x32", "olivettifaces")
NMI = {  # Tables 2.1 and 3.6
    "DLK": (0.67, 0.36, 0.72),
    "DLSSC": (0.72, 0.29, 0.68),
    "DDLK": (0.81, 0.551, 0.826),
    "DDLSSC": (None, None, None),
    "DTLK": (0.78, 0.27, 0.543),
}
PURITY = {"TDT2": 0.985, "Reuters21578": 0.833}  # Tables 3.2 and 3.3, at ten clusters
OTHERS = ("Yale", "AR_840n_768d_120c", "pixraw10P", "mnist", "digits", "iris", "wine", "PCMAC", "BASEHOCK")
BARE = {"whiten": False, "init": "k-means++", "mu": 1.0}

CASES = [
    Case("SSC", "ORL_32x32", "accuracy", 0.675),
    Case("SSC", "COIL20", "accuracy", 0.851),
    *(Case(method, data, "NMI", figure) for method in NMI for data, figure in zip(IMAGES, NMI[method], strict=True)),
    *(Case("TLK", data, "purity", figure) for data, figure in PURITY.items()),
    *(
        Case(method, data, "NMI", figure, BARE | settings, seeds=1, table="without extensions")
        for method, settings in {"DDLK": {"rigidity": None}, "DTLK": {}}.items()
        for data, figure in zip(IMAGES, NMI[method], strict=True)
    ),
    *(
        Case("TLK", data, "purity", figure, BARE, seeds=1, table="without extensions")
        for data, figure in PURITY.items()
    ),
    *(
        Case(method, data, "NMI", settings=settings, seeds=1, table="stages")
        for method, variants in {
            "DDLK": [{"joint": False}, {"whiten": False}, {"init": "cut"}, {"init": "k-means++"}, {"rigidity": None}],
            "DTLK": [{"joint": False}],
            "DDLSSC": [{"joint": False}],
            "SSC": [{"whiten": False}, {"convex": False}, {"convex": True}],
        }.items()
        for settings in variants
        for data in IMAGES
    ),
    *(
        Case(method, data, "NMI", seeds=1, table="other data")
        for data in OTHERS
        for method in ("DDLSSC", "DDLK", "TLK" if data in CORPORA else "DTLK")
    ),
]
