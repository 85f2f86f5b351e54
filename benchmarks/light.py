"""How many labels survive a change of light: with matching, with none, and with equal means and deviations.

A model is fitted on a scene's top half. Its map of the bottom half in other light is compared with its map of the same
half as it was measured, with nothing matched.
"""

import logging
from collections import defaultdict

import numpy as np
from common import labelled_scenes, print_table, scene_parser

import hsiclust as hc

CLUSTERS, PER_CLASS = 8, 15
# The first and last nanometre of each absorption band, and the share of the light that it takes at most.
WATER_BANDS = [
    (695, 740, 0.05),
    (805, 845, 0.05),
    (890, 990, 0.25),
    (1085, 1200, 0.3),
    (1300, 1520, 0.5),
    (1750, 2020, 0.5),
]


def changes(values, wavelengths, random):
    """Some (y, x, band) values under each change of light."""
    along, level = np.linspace(0, 1, len(wavelengths)), np.nanmean(values)
    hazy = values * (0.85 + 0.1 * along) + 0.15 * level * np.exp(-4 * along)
    ragged = random.uniform(0.7, 1, len(wavelengths))
    peaks = [([first, 0.6 * first + 0.4 * last, last], [0, depth, 0]) for first, last, depth in WATER_BANDS]
    vapour = 1 - ragged * sum(np.interp(wavelengths, *peak) for peak in peaks)
    return {
        "None": values,
        "5% dimmer": 0.95 * values,
        "Other units": values / 10_000,
        "An offset": values + 0.4 * level,
        "Haze": hazy,
        "Water vapour": values * vapour,
        "Haze and water vapour": hazy * vapour,
        "Each band's gain off by 3%": values * random.normal(1, 0.03, len(wavelengths)),
    }


def equalised(values, like):
    """With the mean and the deviation of `like` in each band."""
    standard = (values - np.nanmean(values, (0, 1))) / (np.nanstd(values, (0, 1)) + 1e-30)
    return standard * np.nanstd(like, (0, 1)) + np.nanmean(like, (0, 1))


def few_labels(labels, random):
    few = np.zeros_like(labels)
    for label in np.unique(labels[labels > 0]):
        places = random.permutation(np.flatnonzero(labels == label))[:PER_CLASS]
        few.flat[places] = label if len(places) > 1 else 0
    return few


def agreements(scene, random):
    """Each change's name, the model's kind, and the share of labels that each treatment keeps."""
    cube = hc.screen(scene.cube)
    cube = cube.isel(band=np.flatnonzero(cube["fault"] == ""))
    wavelengths = cube["wavelength"].values if "wavelength" in cube.coords else np.linspace(400, 2500, len(cube))
    top, bottom = np.array_split(cube.values.transpose(1, 2, 0), 2)
    first = hc.as_cube(top, wavelengths=wavelengths)
    train = few_labels(scene.labels[: len(top)], random)

    def mapped(model, values, light):
        try:
            cube = hc.as_cube(np.float32(values), wavelengths=wavelengths)
            return model.apply(cube, light=light, unknown="nearest").labels.values
        except hc.HsiclustError:
            return np.zeros(values.shape[:2], int)

    for kind, model in ("clusters", hc.cluster(first, CLUSTERS).model), ("classes", hc.classify(first, train).model):
        plain = mapped(model, bottom, "keep")
        for name, values in changes(bottom, wavelengths, random).items():
            treatments = (values, "auto"), (values, "keep"), (equalised(values, top), "keep")
            yield name, kind, [np.mean((mapped(model, *own) == plain)[plain > 0]) for own in treatments]


def main():
    options = scene_parser(__doc__).parse_args()
    logging.getLogger("hsiclust").setLevel(logging.ERROR)
    by_change, by_scene = defaultdict(list), defaultdict(list)
    for scene in labelled_scenes(options.folder, options.only):
        for change, kind, shares in agreements(scene, np.random.default_rng(0)):
            by_change[change].append(shares)
            by_scene[f"{scene.name}, {kind}"].append(shares)
    for title, groups in ("Change", by_change), ("Model", by_scene):
        rows = ([name, np.mean(own, 0)[0], np.min(own, 0)[0], *np.mean(own, 0)[1:]] for name, own in groups.items())
        print_table([title, "Matched", "Its worst", "Nothing done", "Means and deviations"], rows)


if __name__ == "__main__":
    main()
