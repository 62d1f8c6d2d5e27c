"""Predictions and insights. Each needs a model, so each is a job."""
