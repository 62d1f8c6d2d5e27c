"""Campaigns played against a finished screen, to count the experiments that a strategy would have needed."""
