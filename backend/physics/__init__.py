"""The simulated body and the tracker that drives it."""
