"""Each module here is a model of the charm loop, which a config names by the name of the module."""
