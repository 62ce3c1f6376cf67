"""What is behind `binding`: the bone map, the controls of any rig, and body models."""
