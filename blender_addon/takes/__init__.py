"""Finished takes: play, list, compare and discard them, and know whose each key is."""
