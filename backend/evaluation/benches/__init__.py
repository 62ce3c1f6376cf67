"""The parts of `bodydouble bench`."""
