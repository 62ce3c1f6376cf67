"""Laying motion that was made for a level floor onto the ground, and taking it back."""
