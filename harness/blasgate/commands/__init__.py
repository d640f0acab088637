"""The commands, one module or folder each. They gather evidence, and draw no verdict."""
