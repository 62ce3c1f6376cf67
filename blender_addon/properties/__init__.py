"""What the add-on stores in the .blend."""
