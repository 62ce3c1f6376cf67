"""Learned control: what a policy senses, and the tracking policy."""
