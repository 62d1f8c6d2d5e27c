"""Models of how a campaign's objective depends on its conditions."""
