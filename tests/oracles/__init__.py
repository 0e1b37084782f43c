"""Slow, obvious definitions to hold the fast paths against. They import nothing from the product."""
