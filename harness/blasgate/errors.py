"""Why a run cannot go on."""


class BlasgateError(Exception):
    """Bad usage, bad input or an unusable machine: the message says which. The exit status is 2."""
