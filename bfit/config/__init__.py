"""A config is read here, checked, and resolved into parameters, rules, a theory and measurements."""
