"""From a cube to a label map: clustering, classification and saved models."""
