"""The libraries that blasgate knows. They are found by entry point, as any other adapter is."""
