"""The formulas of F. Beaujean's 2012 thesis, and the errors of the program behind it."""
