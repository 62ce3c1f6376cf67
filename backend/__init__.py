"""The backend: plans, pins and simulates shots."""
