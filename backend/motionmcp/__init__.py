"""The engine that has a MotionMCP server make its plans."""
