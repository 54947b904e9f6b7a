"""Models of plain observables, one in each module. A theory's `observables` names them by the module."""
