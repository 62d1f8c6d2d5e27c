"""The HTTP service. Each resource is a package: `routes` call `actions`, which use `tables` and `schemas`."""
