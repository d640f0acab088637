"""What is right: the routines, their references and error bounds, and the expected dispatch."""
