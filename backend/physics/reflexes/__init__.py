"""What a body does that no plan asked of it: staggering, falling and going limp."""
