"""Band selectors over a cube."""
