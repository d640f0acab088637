"""Chooses kernels for checked views, and adds their launches to a plan."""
