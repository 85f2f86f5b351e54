"""The datacube: band metadata, grids, screening, the sample and tiles. It knows no file format."""
