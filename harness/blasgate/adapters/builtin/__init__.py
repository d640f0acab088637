"""The builtin library, as the harness sees it."""
