"""Working with finished takes: choose, compare, redo a beat, and bake for delivery."""
