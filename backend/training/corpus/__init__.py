"""From folders of mocap to a training pack."""
