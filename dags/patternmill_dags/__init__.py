"""The DAGs, one a file."""
