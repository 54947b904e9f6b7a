"""Each module here is a model of the form factors, which a theory names by the name of the module."""
