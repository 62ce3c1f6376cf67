"""Training in simulation: the tracking policy, and Diffuse-CLoC with its coach."""
