"""A take's report, measured on its finished motion."""
