"""Write flavio's predictions at smeft-points.yaml, for every second observable of flavio.yaml."""

import flavio
import yaml
from wilson import wcxf

from flavio_names import prediction
from flavio_reference import REFERENCE, write

SCALE = 1000


def main() -> None:
    points, known = (
        yaml.safe_load((REFERENCE / name).read_text(encoding="utf-8"))
        for name in ("smeft-points.yaml", "flavio.yaml")
    )
    names = [name for k, name in enumerate(known) if k % 2 == 0 or "[" not in name]
    rows = {name: [float(known[name][0])] for name in names}
    for values in points.values():
        coefficients = flavio.WilsonCoefficients()
        coefficients.set_initial_wcxf(wcxf.WC("SMEFT", "Warsaw", SCALE, values))
        for name, row in rows.items():
            row.append(prediction(name, flavio.default_parameters.get_central_all(), coefficients))
    write(
        "smeft-flavio.yaml", "The theory error in the SM, then the value at each of smeft-points.yaml.", rows
    )


if __name__ == "__main__":
    main()
