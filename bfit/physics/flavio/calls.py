"""Call flavio, for any sum of Wilson coefficients and with any of its inputs moved."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np

from bfit.errors import InputError
from bfit.physics.eft.running import OPTIONS, WilsonPoint
from bfit.physics.flavio.names import FlavioObservable, flavio_package

PREFIX = "flavio_"
NEGLECTED = 0.02
"""An input that gives less than this share of an observable's error is left out of it."""
_WORDS = str.maketrans({"*": "star", "+": "p", "'": "prime"})

Coefficients = Any
"""flavio's `WilsonCoefficients`."""


def versions() -> list[str]:
    """Return the versions of flavio and wilson."""
    return [version(name) for name in ("flavio", "wilson")]


@cache
def _central() -> dict[str, float]:
    return dict(flavio_package().default_parameters.get_central_all())


@cache
def _sum_class() -> Any:
    flavio = flavio_package()

    class Sum(flavio.WilsonCoefficients):  # type: ignore[name-defined]
        """Its terms may be given in different EFTs. Each keeps what it has run."""

        def __init__(self, terms: Sequence[tuple[float, Coefficients]]) -> None:
            super().__init__()
            self.terms = terms
            self.wc: Any = terms[0][1].wc if terms else None
            self.match_run = cache(self._match_run)

        def _match_run(self, scale: float, eft: str, basis: str, sectors: Any = "all") -> Any:
            total = Counter[str]()
            for factor, term in self.terms:
                if eft != "SMEFT" or term.wc.eft == "SMEFT":
                    found = term.match_run(scale, eft, basis, sectors).dict
                    total.update({name: factor * value for name, value in found.items()})
            return type(self.wc)(eft, basis, scale, self.wc.dict2values(total))

    return Sum


@lru_cache(256)
def _term(values: tuple[tuple[str, complex], ...], scale: float, eft: str, basis: str) -> Coefficients:
    """Kept, since running takes most of a second and the scenarios of a scan share their points."""
    term = flavio_package().WilsonCoefficients()
    term.set_initial(dict(values), scale, eft, basis)
    ckm = {name: _central()[name] for name in ("Vus", "Vcb", "Vub", "gamma")}
    for key, value in (OPTIONS | {"smeft_matching_order": 0, "parameters": ckm}).items():
        term.set_option(key, value)
    return term


def summed(terms: Sequence[tuple[float, WilsonPoint]]) -> Coefficients:
    """Return the sum of these points, each run and matched as flavio does by default and then times its factor."""
    points = (
        (factor, tuple((n, x) for n, x in p.values.items() if x), p[1:]) for factor, p in terms if factor
    )
    return _sum_class()([(factor, _term(values, *rest)) for factor, values, rest in points if values])


def prediction(
    observable: FlavioObservable, coefficients: Coefficients, inputs: Mapping[str, float] | None = None
) -> float:
    """Return flavio's value, by default for its central `inputs`."""
    function = flavio_package().Observable[observable.name].prediction_par
    try:
        with warnings.catch_warnings(action="ignore"):
            value = complex(function(inputs or dict(_central()), coefficients, *observable.arguments))
    except Exception as error:
        raise InputError(f"flavio cannot compute {observable}: {error!r}") from None
    if not np.isfinite(value) or abs(value.imag) > 1e-9 * abs(value):
        raise InputError(f"flavio finds {value:.3g} for {observable}, which is no real number")
    return value.real


@cache
def input_steps() -> dict[str, dict[str, float]]:
    """Return for each of our nuisance parameters how one unit of it moves flavio's inputs. They are independent."""
    inputs, steps = flavio_package().default_parameters, {}
    for density, names in inputs._constraints:
        kept = [k for k, name in enumerate(names) if inputs._parameters[name][1] is density]
        if len(names) > 1:
            sigmas = np.sqrt(np.diag(density.covariance))[kept]
            correlation = np.asarray(density.covariance)[np.ix_(kept, kept)] / np.outer(sigmas, sigmas)
            root = sigmas[:, None] * np.linalg.cholesky(correlation + 1e-9 * np.eye(len(kept)))
        else:
            root = np.full((len(kept), 1), (density.error_left + density.error_right) / 2)
        for k, column in zip(kept, root.T.tolist(), strict=False):
            name = PREFIX + re.sub(r"\W+", "_", names[k].translate(_WORDS)).strip("_")
            steps[name] = {names[j]: step for j, step in zip(kept, column, strict=True) if step}
    return steps


def input_slopes(observable: FlavioObservable, coefficients: Coefficients) -> dict[str, float]:
    """Return how one unit of each of our nuisance parameters moves an observable."""
    central, slopes = _central(), {}
    prediction(observable, coefficients, read := flavio_package().functions.AwareDict(central))
    for name, steps in input_steps().items():
        if read.akeys & steps.keys():
            up, down = (
                prediction(
                    observable, coefficients, central | {n: central[n] + sign * x for n, x in steps.items()}
                )
                for sign in (1, -1)
            )
            slopes[name] = (up - down) / 2
    error = np.linalg.norm(list(slopes.values()))
    return {name: slope for name, slope in slopes.items() if abs(slope) > NEGLECTED * error}


@cache
def standard_slopes(observable: FlavioObservable) -> dict[str, float]:
    """Return the `input_slopes` in the SM."""
    return input_slopes(observable, summed([]))


_UNEQUAL = "(?:emu|mue|etau|taue|mutau|taumu)"


def refuse_known_errors(observable: FlavioObservable, coefficients: Coefficients) -> None:
    """Refuse where flavio 2.7.1 differs from EOS, or from explicit traces of Dirac matrices."""
    has_tensor = re.match(r"B[+0]?->D(tau|mu|e|l)nu", observable.process)
    if not (has_tensor or re.match(rf"B[+0s]->(K\*?|phi|pi|rho){_UNEQUAL}", observable.process)):
        return
    sizes = Counter({n: abs(x) for n, x in coefficients.get_wc("all", 4.8, _central()).items()})
    if has_tensor and any(size > 0.01 for name, size in sizes.items() if name.startswith("CT_bc")):
        raise InputError(f"{observable} lacks a factor √2 in a tensor amplitude; use bfit's own RD(B->Dlnu)")
    for flavour in (
        name[3:] for name in sizes if not has_tensor and re.fullmatch(f"C9_b[sd]{_UNEQUAL}", name)
    ):
        C9, C10, CS, CP = (
            sizes[f"{n}_{flavour}"] + sizes[f"{n}p_{flavour}"] for n in ("C9", "C10", "CS", "CP")
        )
        if 10 * C9 * CS > 0.01 * (C9**2 + C10**2 + 25 * (CS**2 + CP**2)) + 1e-6:
            raise InputError(
                f"{observable} has the wrong sign of the C9-CS interference; use bfit's own rate"
            )
