"""One OpenCL kernel of the user, which a TOML file describes."""
