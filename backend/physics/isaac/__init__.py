"""Isaac Gym Preview 4 as a `Simulator`. It has been run on a test double only."""
