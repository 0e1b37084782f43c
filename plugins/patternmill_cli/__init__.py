"""The `patternmill` command."""
