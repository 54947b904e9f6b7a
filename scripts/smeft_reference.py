"""Write flavio's predictions at smeft-points.yaml, for every second observable of flavio.yaml."""

import flavio
import yaml
from flavio.physics.running.running import get_alpha
from wilson import Wilson, wcxf

from flavio_names import SCALE as LOW_SCALE
from flavio_names import prediction
from flavio_reference import write
from reference_files import REFERENCE

SCALE = 1000


def matched(values: dict[str, object]) -> wcxf.WC:
    """At one loop, and normalised with flavio's α and CKM elements. Left to itself, flavio would take wilson's."""
    point = Wilson.from_wc(wcxf.WC("SMEFT", "Warsaw", SCALE, values))
    point.set_option("smeft_matching_order", 1)
    central = flavio.default_parameters.get_central_all()
    constants = {name: central[name] for name in ("Vus", "Vub", "Vcb", "gamma", "GF", "m_b")}
    constants["alpha_e"] = get_alpha(central, LOW_SCALE)["alpha_e"]
    return point.match_run(LOW_SCALE, "WET", "JMS").translate("flavio", parameters=constants)


def main() -> None:
    points, known = (
        yaml.safe_load((REFERENCE / name).read_text(encoding="utf-8"))
        for name in ("smeft-points.yaml", "flavio.yaml")
    )
    names = [name for k, name in enumerate(known) if k % 2 == 0 or "[" not in name]
    rows = {name: [float(known[name][0])] for name in names}
    for values in points.values():
        coefficients = flavio.WilsonCoefficients()
        coefficients.set_initial_wcxf(matched(values))
        for name, row in rows.items():
            row.append(prediction(name, flavio.default_parameters.get_central_all(), coefficients))
    about = "The theory error in the SM, then the value at each of smeft-points.yaml."
    write("smeft-flavio.yaml", about, rows, script="smeft_reference")


if __name__ == "__main__":
    main()
