"""The processor itself, for libraries that take plain pointers."""
