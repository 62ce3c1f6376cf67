"""Blocking a shot: paths, velocities, and beats on the Timeline."""
