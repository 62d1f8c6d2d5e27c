"""Each module rebuilds figures that the docs show. Run them from the checkout: `python -m benchmarks.NAME`."""
