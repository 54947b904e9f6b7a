"""Models of the charm loop, one in each module. A config names them by the name of the module."""
