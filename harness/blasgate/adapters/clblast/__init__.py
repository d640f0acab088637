"""CLBlast: any unmodified build through its C API, and its tuning files."""
