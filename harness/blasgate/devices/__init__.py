"""Finding OpenCL devices, making them work, and choosing among them."""
