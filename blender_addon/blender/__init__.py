"""Helpers for Blender's curves, poses and scenes, with none of the product's logic."""
