"""Experiments: conditions that were suggested or run, each with its present state."""
