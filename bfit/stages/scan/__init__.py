"""`bfit scan`: many fits in memory, one on each core, each set against the Standard Model."""
