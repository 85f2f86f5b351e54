"""How often the 95% interval for OA holds the true value, on simulated references whose patches err together.

Patch sizes are log-normal, and each patch's own accuracy is drawn from a beta distribution around the map's.
"""

import numpy as np

from hsiclust.core.metrics import accuracy_interval

ACCURACY, DRAWS = 0.9, 2000


def main():
    random = np.random.default_rng(0)
    print("| Patches | Sizes | Coverage | Mean width | Coverage if pixels were counted |\n" + "| --- " * 5 + "|")
    for patches in (8, 40, 240):
        for name, spread in (("similar", 0.3), ("very uneven", 2)):
            bounds = []
            for _ in range(DRAWS):
                sizes = np.ceil(random.lognormal(3, spread, patches)).astype(int)
                right = random.binomial(sizes, random.beta(ACCURACY, 1 - ACCURACY, patches))
                pixels = np.arange(sizes.sum()) < right.sum()
                bounds.append([accuracy_interval(right, sizes), accuracy_interval(pixels, np.ones(len(pixels)))])
            low, high = np.array(bounds).T
            ours, naive = np.mean((low <= ACCURACY) & (high >= ACCURACY), axis=1)
            print(f"| {patches} | {name} | {ours:.2f} | {np.mean(high[0] - low[0]):.2f} | {naive:.2f} |")


if __name__ == "__main__":
    main()
