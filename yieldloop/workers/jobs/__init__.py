"""One module for each kind of job. Only these load models, so only workers import them."""
