"""Skeletons, rotations and motion files. Metres, Z up, rest pose facing -Y; numpy only."""
