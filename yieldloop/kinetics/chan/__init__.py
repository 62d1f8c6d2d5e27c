"""The graph network of Chan et al., Molecules 2023, with its training and its search."""
