"""The spectral responses of sensors and filters, and resampling from one set of bands to another."""
