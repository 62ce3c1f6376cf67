"""Training DiP, and teaching it one action."""
