"""From a file or an array to the cube that a user asked for, with its bands, area and masks."""
