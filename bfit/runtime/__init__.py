"""Run code: in process pools, on clusters, and from the users' own files and sessions."""
