"""DiP, the autoregressive diffusion planner (Tevet et al. 2025)."""
