"""The registry: every version of every model, in the store, where any worker can read it."""
