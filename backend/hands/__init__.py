"""The hand track: which shape each hand has when, and how it gets there."""
