"""Motion between keys."""
