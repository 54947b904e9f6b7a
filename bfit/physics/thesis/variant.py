"""The switches between the two theories of the thesis."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    """Any value but the default is an error of the program behind the thesis."""

    i1_imaginary_part_2012: bool = False
    photon_quark_loop_factor: float = 1.0
    t_perp_factorisable_factor: float = 1.0
    t_par_factorisable_2001: bool = False
    photon_rate_msbar_mass: bool = False
    photon_right_power_correction: float = 0.0
    photon_up_loop_constant: float = 1.0
    kaon_spectator_mass_ratio: bool = False
    s3_factor: float = 1.0
