"""From a folder of mocap to trained weights."""
