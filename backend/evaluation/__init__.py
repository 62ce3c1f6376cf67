"""Measures, contact sheets and the benchmark."""
