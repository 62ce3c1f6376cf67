"""What each button asks the backend for."""
