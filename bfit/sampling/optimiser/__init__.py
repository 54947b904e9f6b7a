"""The optimiser behind the search for modes, best fits and profiles. `newton.maximise` is the way in."""
