"""The library's one exception."""


class BlasError(ValueError):
    """A call, parameter or database that is refused. Nothing has been launched."""
