"""Time EOS on LHCb's data up to 8 GeV² for B → K, B → K* and Bs → φ, with the dispersive charm loop. Prints JSON."""

import json
import time

import eos
import numpy as np

LOW = ("0.10,0.98", "1.10,2.50", "2.50,4.00", "4.00,6.00", "6.00,8.00")
KAON_BINS = ("0.10,0.98", "1.10,2.00", *(f"{k}.00,{k + 1}.00" for k in range(2, 8)))
CONSTRAINTS = [
    *(f"B^+->K^+mu^+mu^-::BR[{edges}]@LHCb:2014A" for edges in KAON_BINS),
    *(f"B^0->K^*0mu^+mu^-::AngularObservables[{edges}]@LHCb:2020A" for edges in LOW),
    *(f"B^0->K^*0mu^+mu^-::NormalizedBR[{edges}]@LHCb:2016A" for edges in LOW),
    *(f"B_s->phimu^+mu^-::NormalizedBR[{edges}]@LHCb:2021A" for edges in LOW),
    *(
        f"B_s->phimu^+mu^-::AngularObservablesNoA[{edges}]@LHCb:2021D"
        for edges in ("0.10,0.98", "1.10,4.00", "4.00,6.00", "6.00,8.00")
    ),
    *(f"{decay}Jpsi::BR@PDG:2020A" for decay in ("B->K", "B^0->K^*0", "B_s->phi")),
    "B^0->K^*0Jpsi::PolarizationAmplitude@LHCb:2013E",
    "B_s->phiJpsi::PolarizationAmplitude@LHCb:2019A",
]
OPTIONS = {
    "model": "WET",
    "form-factors": "BSZ2015",
    "tag": "GvDV2020",
    "nonlocal-formfactor": "GRvDV2022order5",
}


def main() -> None:
    parameters = eos.Parameters.Defaults()
    likelihood, constraints = eos.LogLikelihood(parameters), eos.Constraints()
    for name in CONSTRAINTS:
        likelihood.add(constraints[name].make(name, eos.Options(**OPTIONS)))
    varied = [
        p
        for p in parameters
        if p.name().endswith(("@GRvDV2022", "@BSZ2015")) and p.name().startswith(("B->K", "B_s->phi"))
    ]
    varied += [parameters[name] for name in ("b->smumu::Re{c9}", "CKM::abs(V_tb)", "CKM::abs(V_ts)")]
    central = np.array([parameter.evaluate() or 1e-4 for parameter in varied])
    rng, seconds = np.random.default_rng(0), []
    for _ in range(40):
        # Every parameter moves, as in a step of a sampler.
        for parameter, value in zip(varied, central * rng.normal(1, 0.01, len(central)), strict=True):
            parameter.set(value)
        start = time.process_time()
        value = likelihood.evaluate()
        seconds.append(time.process_time() - start)
        if not np.isfinite(value):
            raise SystemExit("EOS returned a likelihood that is not finite")
    print(json.dumps({"version": eos.__version__, "seconds": min(seconds)}))


if __name__ == "__main__":
    main()
