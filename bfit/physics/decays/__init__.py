"""The families of decays: for each a module with its formulas, and a kernel of the same name."""
