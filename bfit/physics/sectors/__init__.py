"""Each module here is a model of plain observables, which a theory names by the name of the module."""
