"""What the methods see of a pixel: noise-adjusted components, and means that stop at edges."""
