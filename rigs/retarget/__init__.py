"""Finding the body in any rig, and carrying motion between it and SMPL's joints."""
