"""Props and obstacles, as planning sees them."""
