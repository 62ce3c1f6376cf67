"""Pinning: join ranges, land targets and plant feet."""
