"""Ways to choose the next batch. Each is a module whose `chooser` function returns a `Chooser`."""
