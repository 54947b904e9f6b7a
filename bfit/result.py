"""A weighted sample of a posterior, for scripts and notebooks."""

from base64 import b64encode
from dataclasses import dataclass, field
from functools import partial
from html import escape
from io import BytesIO
from typing import TYPE_CHECKING, Any

from bfit.arrays import Array
from bfit.errors import InputError, known_name
from bfit.inference.descriptions import triangle_of
from bfit.report import tables
from bfit.report.cells import Table, aligned, probability, with_error
from bfit.stats.marginals import credible_set, describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PLOTTED = 12


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The posterior of one fit. `result[name]` is the draws of a sampled or a derived parameter.

    Attributes
    ----------
    names : list of str
        The sampled parameters, nuisances included.
    samples : array (n, d)
        The draws, with the columns `names`. They are weighted: never average them without `weights`.
    weights : array (n,)
        They sum to one.
    derived : dict of arrays (n,)
        The parameters that the config derives from others.
    log_evidence, log_evidence_error, ess : float
        ln Z, its Monte Carlo error, and the effective sample size.
    modes : list of dict
        Heaviest first, each with `mass`, `log_evidence`, `log_evidence_error` and `mean`.
    best_fit : dict or None
        That of the heaviest mode, as in the summary of `gof`: `point`, `chi2`, `p_value` and so on.
    warnings : list of str
        What the verdict of a report would name.
    """

    title: str
    names: list[str]
    samples: Array
    weights: Array
    derived: dict[str, Array]
    log_evidence: float
    log_evidence_error: float
    ess: float
    modes: list[dict[str, Any]]
    best_fit: dict[str, Any] | None
    warnings: list[str]
    shown: list[str]
    """The parameters that a table or a plot has by default."""
    standard_model: dict[str, float] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Array:
        name = self._proper(name)
        return self.derived[name] if name in self.derived else self.samples[:, self.names.index(name)]

    def interval(self, name: str, probability: float = 0.68) -> list[tuple[float, float]]:
        """The smallest set that holds this probability, as a list of (low, high) in ascending order."""
        if not 0 < probability < 1:
            raise InputError(f"a probability lies between 0 and 1, such as 0.68; not {probability}")
        return credible_set(self[name], self.weights, probability)

    def plot(self, *names: str) -> "Figure":
        """The triangle plot of these parameters, with their smallest 68 % and 95 % sets."""
        from bfit.report.figures.densities import draw_triangle

        chosen = list(dict.fromkeys(map(self._proper, names))) or self.shown
        if len(chosen) > MAX_PLOTTED:
            raise InputError(f"plot at most {MAX_PLOTTED} parameters")
        best_fits = [self._best_point] if self.best_fit else []
        columns = {name: self[name] for name in chosen}
        figure = draw_triangle(
            *triangle_of(columns, self.weights, chosen, self.standard_model, self.labels, best_fits).arguments
        )
        # Jupyter shows a figure by itself only once pyplot has been used.
        figure._repr_png_ = partial(_png, figure)  # type: ignore[attr-defined]
        return figure

    def __repr__(self) -> str:
        lines = [
            *self._facts(),
            aligned(self._intervals().rows),
            *(f"warning: {text}" for text in self.warnings),
        ]
        return "\n".join([self.title, *lines])

    def _repr_html_(self) -> str:
        header, *rows = self._intervals().rows
        cells = [
            "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in row)
            for tag, row in [("th", header), *(("td", row) for row in rows)]
        ]
        return "".join(
            [
                f"<h4>{escape(self.title)}</h4>",
                *(f"<p><b>Warning:</b> {escape(text)}.</p>" for text in self.warnings),
                f"<p>{'<br>'.join(map(escape, self._facts()))}</p>",
                f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>",
                f'<img alt="smallest sets" src="data:image/png;base64,{b64encode(_png(self.plot())).decode()}">',
            ]
        )

    def _proper(self, name: str) -> str:
        return known_name(name, [*self.names, *self.derived], "sampled or derived parameter")

    @property
    def _best_point(self) -> dict[str, float]:
        return tables.best_point(self.best_fit) if self.best_fit else {}

    def _facts(self) -> list[str]:
        facts = [
            f"log Z = {with_error(self.log_evidence, self.log_evidence_error)}, "
            f"effective sample size {self.ess:,.0f}, {len(self.modes)} mode{'s' * (len(self.modes) > 1)}"
        ]
        if (fit := self.best_fit) and fit.get("p_value") is not None:
            p = probability(fit["p_value"], "= ")
            facts.append(f"best fit: χ² = {fit['chi2']:.1f} for {fit['dof']} degrees of freedom, p {p}")
        return facts

    def _intervals(self) -> Table:
        described = {name: describe(self[name], self.weights)[0] for name in self.shown}
        return tables.intervals_table(described, self._best_point, self.labels)


def _png(figure: "Figure") -> bytes:
    figure.savefig(stream := BytesIO(), format="png", dpi=100)
    return stream.getvalue()
