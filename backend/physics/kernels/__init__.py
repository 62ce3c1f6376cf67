"""The model-based tracker's inner loops, which numba compiles.

Nothing here imports from the rest of the project, so these files alone decide the machine code.
"""
