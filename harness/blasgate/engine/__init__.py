"""Checks a subject's cases on devices. Every command that checks a case does it through here."""
