"""Files in and out: a reader for each format, the writers, and the staging of outputs."""
