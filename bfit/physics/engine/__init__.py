"""Turn formulas into an evaluation tape for the compiled kernels, by way of tables and sums."""
