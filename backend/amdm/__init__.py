"""A-MDM: diffusion one frame at a time (Shi et al. 2024), and its ways of control."""
