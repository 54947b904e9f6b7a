"""Each family of decays has a module with its formulas here, and a kernel of the same name."""
