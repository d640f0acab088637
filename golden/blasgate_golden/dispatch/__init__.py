"""Which kernels each library must launch. This shares no code with the dispatchers it judges."""
