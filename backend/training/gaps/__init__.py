"""Training the in-between estimator."""
