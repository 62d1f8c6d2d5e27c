"""Kinetics models, and their predictions."""
