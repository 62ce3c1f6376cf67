"""Diffuse-CLoC (Huang et al. 2025): one diffusion policy that plans states and acts."""
