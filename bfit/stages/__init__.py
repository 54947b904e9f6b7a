"""One module for each stage: a config and an artifact go in, an artifact comes out."""
