"""The process pool and the cluster behind `sampling.parallel.Workers`."""
