"""Live mode: steer the character while it performs, and keep the performance."""
