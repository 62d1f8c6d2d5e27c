"""Fit `chan-2023`: the same work as `fit_kinetics`, but a kind of its own, since its minutes belong on `train`."""

from yieldloop.workers.jobs.fit_kinetics import compute

__all__ = ["compute"]
