"""The clusterers of tables, dense or sparse. They need no torch."""
