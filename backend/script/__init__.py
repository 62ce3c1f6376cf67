"""From the words of a shot to the performances that act them."""
