"""Search spaces that are kept for use in many campaigns."""
