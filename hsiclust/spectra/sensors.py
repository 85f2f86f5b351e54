"""Multispectral sensors, as the centre and full width at half maximum of each band, in nanometres.

The figures sum up the spectral response functions that ESA (version 4.0) and NASA publish. Panchromatic and thermal
bands are left out. `--help` reads this file, so it imports nothing.
"""

_MSI = ("B1", "B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B9", "B10", "B11", "B12")
_OLI = ("B1", "B2", "B3", "B4", "B5", "B9", "B6", "B7")

SENSORS = {  # the bands' names, centres and widths, by wavelength
    "sentinel-2a": (
        _MSI,
        (442.7, 492.7, 559.8, 664.6, 704.1, 740.5, 782.8, 832.8, 864.7, 945.1, 1373.5, 1613.7, 2202.4),
        (20, 64, 35, 31, 14, 14, 19, 105, 20, 19, 29, 90, 174),
    ),
    "sentinel-2b": (
        _MSI,
        (442.2, 492.3, 558.9, 664.9, 703.8, 739.1, 779.7, 832.9, 864.0, 943.2, 1376.9, 1610.4, 2185.7),
        (20, 65, 35, 30, 14, 14, 20, 105, 21, 19, 30, 93, 183),
    ),
    "sentinel-2c": (
        _MSI,
        (444.2, 489.0, 560.6, 666.5, 707.1, 741.1, 784.7, 834.6, 865.6, 947.2, 1372.2, 1612.0, 2191.3),
        (20, 65, 35, 30, 15, 15, 20, 96, 20, 20, 33, 90, 183),
    ),
    "landsat-8": (_OLI, (443.0, 482.6, 561.3, 654.6, 864.6, 1373.5, 1609.1, 2201.2), (16, 60, 57, 37, 28, 20, 85, 187)),
    "landsat-9": (_OLI, (442.8, 482.3, 560.9, 654.3, 864.6, 1374.0, 1608.4, 2201.1), (15, 60, 56, 37, 29, 21, 86, 189)),
}
