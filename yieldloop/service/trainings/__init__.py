"""Retraining on the lab's own results and on uploaded reactions."""
