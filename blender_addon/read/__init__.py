"""From the scene to a shot. Reading leaves the scene as it was."""
