"""Where the body should go next: waypoints, paths, and routes round obstacles."""
