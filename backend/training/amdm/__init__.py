"""Training A-MDM and its controller."""
