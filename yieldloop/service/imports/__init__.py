"""Files that come in: past screens, archives, and results for running experiments."""
