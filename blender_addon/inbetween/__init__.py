"""In-betweens: read the keys that an animator blocked, and fill the gaps between them."""
