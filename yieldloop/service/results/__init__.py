"""Results: the log of all that was reported, which is only ever appended to."""
