"""Where the body should go next: its course, waypoints along that, and routes round obstacles."""
