"""Time EOS on the likelihood nearest to the thesis' that it ships. Prints JSON.

EOS has the thesis' measurements, but for Bs → μμ, where LHCb's 2013 result stands in.
It has no Ball-Zwicky form factors either: KMPW2010 stand in for both decays.
"""

import json
import time

import eos
import numpy as np

KSTAR, KAON, PHOTON = "B^0->K^*0mu^+mu^-::", "B^+->K^+mu^+mu^-::", "B^0->K^*0gamma::"


def binned(name: str, source: str, end: str, start: str = "14.18") -> list[str]:
    return [f"{name}[{edges}]@{source}" for edges in ("1.00,6.00", f"{start},16.00", f"16.00,{end}")]


CONSTRAINTS = [
    *(f"{PHOTON}BR@{source}" for source in ("CLEO:2000A", "BaBar:2009A", "Belle:2004A")),
    *(f"{PHOTON}S_K+C_K@{source}" for source in ("BaBar:2008A", "Belle:2006A")),
    *binned(f"{KAON}BR", "BaBar:2012A", "22.86", start="14.21"),
    *binned(f"{KAON}BR", "Belle:2009A", "22.86"),
    *binned(f"{KAON}BR", "CDF:2011B", "22.86"),
    *binned(f"{KSTAR}BR", "BaBar:2012A", "19.21", start="14.21"),
    *(name for q in ("A_FB", "F_L") for name in binned(KSTAR + q, "BaBar:2012B", "19.21")),
    *(name for q in ("BR", "A_FB", "F_L") for name in binned(KSTAR + q, "Belle:2009A", "19.21")),
    *(name for q in ("BR", "A_FB", "F_L", "A_T^2") for name in binned(KSTAR + q, "CDF:2011B", "19.21")),
    *(name for q in ("BR", "F_L", "S_3") for name in binned(KSTAR + q, "LHCb:2012C", "19.00")),
    *binned(f"{KSTAR}A_FB", "LHCb:2012E", "19.00"),
    "B^0_s->mu^+mu^-::BR@LHCb:2013D",
]
PARAMETERS = [
    *("b->s::Re{c7}", "b->smumu::Re{c9}", "b->smumu::Re{c10}"),
    *("CKM::A", "CKM::lambda", "CKM::rhobar", "CKM::etabar", "mass::c", "mass::b(MSbar)"),
    *(f"B->K^*::F^{name}(0)@KMPW2010" for name in ("V", "A1", "A2")),
    *("B->K::F^p(0)@KMPW2010", "B->K::b^p_1@KMPW2010", "decay-constant::B_s"),
    *(f"B->K^*ll::A_{name}_uncertainty@LargeRecoil" for name in ("long", "para", "perp")),
    *(f"B->Vll::{kind}_{name}@LowRecoil" for kind in ("Lambda", "sl_phase") for name in ("0", "pa", "pp")),
    *(f"B->Pll::{kind}_pseudo@{q2}Recoil" for kind in ("Lambda", "sl_phase") for q2 in ("Low", "Large")),
]


def main() -> None:
    parameters = eos.Parameters.Defaults()
    likelihood = eos.LogLikelihood(parameters)
    options = eos.Options(**{"model": "WET", "form-factors": "KMPW2010"})
    constraints = eos.Constraints()
    for name in CONSTRAINTS:
        likelihood.add(constraints[name].make(name, options))
    central = np.array([parameters[name].evaluate() for name in PARAMETERS])
    rng, seconds, cpu_seconds = np.random.default_rng(0), [], []
    for _ in range(40):
        # Every parameter moves, as in a step of a sampler.
        point = central * rng.normal(1, 0.01, len(central)) + rng.normal(0, 1e-3, len(central)) * (
            central == 0
        )
        for name, value in zip(PARAMETERS, point, strict=True):
            parameters[name].set(value)
        start, cpu_start = time.perf_counter(), time.process_time()
        value = likelihood.evaluate()
        seconds.append(time.perf_counter() - start)
        cpu_seconds.append(time.process_time() - cpu_start)
        if not np.isfinite(value):
            raise SystemExit("EOS returned a likelihood that is not finite")
    result = {
        "version": eos.__version__,
        "seconds": np.median(seconds),
        "cpu_seconds": np.median(cpu_seconds),
    }
    print(json.dumps(result | {"log_likelihood": value}))


if __name__ == "__main__":
    main()
