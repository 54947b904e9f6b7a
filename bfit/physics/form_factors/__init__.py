"""Models of the form factors, one in each module. A theory names them by the name of the module."""
