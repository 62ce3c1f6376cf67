"""What an engine is, and the one that plans, pins and tracks with any planner."""
