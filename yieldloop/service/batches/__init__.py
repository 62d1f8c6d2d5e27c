"""Batches: requests for experiments, and the answers to them."""
