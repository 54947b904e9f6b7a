"""Tell which fits of a scan need a check of their own. Most differ from another in their Wilson coefficients alone."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from bfit.config.checked import Config
from bfit.config.scan import Label
from bfit.errors import InputError
from bfit.inference.checks import refuse_far_rates, trial_points
from bfit.inference.model import ForwardModel
from bfit.inference.scan import shared_tables
from bfit.measurements.measurement import observables_of

Row = tuple[Label, Config]


def _differs_in_coefficients(config: Config, first: Config) -> bool:
    assert config.theory_set
    has_more = config.functions or config.definitions.rules or config.shift_maps or config.figures
    if has_more or any(m.entry.asimov is not None for m in config.measurements):
        return False
    others = config.theory_set.parameters.keys() - config.standard_model.keys()
    is_same = all(config.parameters[name].entry == first.parameters[name].entry for name in others)
    return is_same and others.isdisjoint([*config.fitted, *config.derived])


def _in_doubt(rows: Sequence[Row]) -> list[Row]:
    """Those of these alike rows that a check might refuse. One tape in all their coefficients serves them all."""
    standard = rows[0][1].in_standard_model()
    shared, measured = ForwardModel(standard, shared_tables(standard)), observables_of(standard.measurements)
    models = [ForwardModel(config) for _, config in rows]
    moved = {name for model in models for name in (*model.config.fitted, *model.config.derived)}
    columns = [
        name
        for name in standard.standard_model
        if name in moved or any(model.central[name] != shared.central[name] for model in models)
    ]
    seen, doubtful = shared.read_by(measured, columns), []
    for (label, config), model in zip(rows, models, strict=True):
        try:
            derivation = model.derivation(config.fitted)
            own = dict(
                zip(derivation.names, derivation(points := trial_points(model, config.fitted)).T, strict=True)
            )
            values = [own.get(name, np.full(len(points), model.central[name])) for name in columns]
            predictions = shared.predictor(measured, columns)(np.reshape(values, (-1, len(points))).T.copy())
            refuse_far_rates(model, config.measurements, predictions)
        except InputError:
            doubtful.append((label, config))
        else:
            doubtful += [(label, config)] * (
                label.is_base and not {*config.fitted} <= {*model.needed_for(seen)}
            )
    return doubtful


def to_check(rows: Sequence[Row]) -> list[Row]:
    """Return the rows without those that will pass their check if the first of their subset and variation does."""
    firsts, alike = dict[Hashable, Config](), defaultdict[Hashable, list[Row]](list)
    for label, config in rows:
        first = firsts.setdefault(key := (label.subset, label.variation), config)
        if config is not first and _differs_in_coefficients(config, first):
            alike[key].append((label, config))
    passed = {label for own in alike.values() for label, _ in own}
    passed -= {label for own in alike.values() for label, _ in _in_doubt(own)}
    return [row for row in rows if row[0] not in passed]
