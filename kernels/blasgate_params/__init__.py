"""Tuning parameters of any library: families, rows, databases, and devices by name and limits."""
