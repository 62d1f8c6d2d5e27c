"""Molecules, the reagent catalogue and the roles that reagents play."""
