"""Turning numbers into intervals."""
