"""Shots for Diffuse-CLoC, which has no beats: goals, obstacles and keys guide it."""
