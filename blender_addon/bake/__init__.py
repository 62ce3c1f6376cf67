"""From a take to Actions, in one transaction."""
