"""The last resort, where importance weights stay too uneven: tempered mixture chains and bridge sampling."""
