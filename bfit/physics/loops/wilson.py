"""The Wilson coefficients inside the loop functions."""

from dataclasses import dataclass

from bfit.physics.theory import Theory


@dataclass(frozen=True)
class Wilson:
    """The SM values, and their combinations (BFS01, eqs. 5-10)."""

    C1: float
    C2: float
    C3: float
    C4: float
    C5: float
    C6: float
    C8: float

    @classmethod
    def of(cls, theory: Theory) -> "Wilson":
        values = {**theory.standard_model, **theory.inputs}
        return cls(*(values[f"C{i}"] for i in (1, 2, 3, 4, 5, 6, 8)))

    @property
    def C7eff_minus_C7(self) -> float:
        return -self.C3 / 3 - 4 * self.C4 / 9 - 20 * self.C5 / 3 - 80 * self.C6 / 9

    @property
    def C8eff(self) -> float:
        return self.C8 + self.C3 - self.C4 / 6 + 20 * self.C5 - 10 * self.C6 / 3

    @property
    def barred(self) -> tuple[float, float, float, float, float]:
        """C̄2 to C̄6."""
        return (
            self.C2 - self.C1 / 6,
            self.C3 - self.C4 / 6 + 16 * self.C5 - 8 * self.C6 / 3,
            self.C4 / 2 + 8 * self.C6,
            self.C3 - self.C4 / 6 + 4 * self.C5 - 2 * self.C6 / 3,
            self.C4 / 2 + 2 * self.C6,
        )

    @property
    def bottom_loop(self) -> float:
        """Minus twice the coefficient of h(q², m_b) in Y."""
        return 7 * self.C3 + 4 * self.C4 / 3 + 76 * self.C5 + 64 * self.C6 / 3

    @property
    def no_loop(self) -> float:
        """The constant term of Y."""
        return 4 * self.C3 / 3 + 64 * self.C5 / 9 + 64 * self.C6 / 27


GLUON = Wilson(0, 0, 0, 0, 0, 0, C8=1)
"""The loop terms are linear in the coefficients, so with these they give their derivative by C8."""
