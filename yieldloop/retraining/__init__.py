"""Teaching a model the lab's results, and judging whether that made it better."""
