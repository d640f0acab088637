"""The checks as a pytest suite: `pytest --pyargs blasgate.suite`."""
