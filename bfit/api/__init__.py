"""What `bfit.fit` and `bfit.results` do and return."""
