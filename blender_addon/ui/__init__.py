"""The sidebar's panels and their buttons, the Timeline's lane, and the overlays."""
