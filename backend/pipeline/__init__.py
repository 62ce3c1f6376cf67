"""The way from a shot to its take: the loop, keyed shots, and the models that they use."""
