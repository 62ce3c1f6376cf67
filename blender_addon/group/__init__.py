"""Several characters that Diffuse-CLoC acts together, and steers round each other."""
