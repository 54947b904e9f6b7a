from bfit.arrays import Array, Integers

def piecewise_cubic(u: Array, cubics: Array, reach: float, bounds: Array) -> tuple[Array, bool]: ...

class Densities:
    def __init__(
        self,
        split_rows: Integers,
        split: Array,
        pull_starts: Integers,
        weight_rows: Integers,
        weights: Array,
        amoroso_rows: Integers,
        amorosos: Array,
        constant: float,
    ) -> None: ...
    def __call__(self, predictions: Array) -> Array: ...
