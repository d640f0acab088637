"""Running library code: the worker process and what lives in it."""
