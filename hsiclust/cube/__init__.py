"""The datacube: readers, band metadata, masks, samples, tiles, label layers and writers."""
