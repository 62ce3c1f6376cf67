"""The server: shots come in over ZeroMQ, and chunks and takes go out."""
