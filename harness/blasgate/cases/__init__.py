"""Which cases to run. All choices here are deterministic."""
