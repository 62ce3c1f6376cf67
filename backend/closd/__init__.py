"""The DiP checkpoints that CLoSD's authors publish, as a planner."""
