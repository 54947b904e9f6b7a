# Every kernel: its number, the structs that it reads and writes, and how it is called.

from bfit.physics.decays.baryon cimport BaryonInput, Moments, baryon
from bfit.physics.decays.inclusive cimport Rate, inclusive
from bfit.physics.decays.leptonic cimport LeptonicInput, LeptonicRates, leptonic
from bfit.physics.decays.neutrino cimport NeutrinoInput, NeutrinoRates, neutrino
from bfit.physics.decays.photon cimport PhotonInput, PhotonRates, photon
from bfit.physics.decays.pseudoscalar cimport LeptonAngle, PseudoscalarInput, pseudoscalar
from bfit.physics.decays.vector cimport Angular, VectorInput, untagged_vector, vector
from bfit.physics.engine.ckm cimport CkmFactors, Wolfenstein, ckm_factors
from bfit.physics.engine.lanes cimport Lanes, Node, State
from bfit.physics.engine.tape cimport Arguments
from bfit.physics.decays.thesis cimport (
    Cartesian, KaonLargeRecoil, KaonLowRecoil, KstarLargeRecoil, KstarLowRecoil, Polar, SoftPhoton, cartesian,
    kaon_large_recoil, kaon_low_recoil, kstar_large_recoil, kstar_low_recoil, soft_photon,
)

cdef enum:
    # Functions, which are called once for a block.
    NOTHING, SERIES, BOUNDED_SERIES, CKM, CARTESIAN
    # Decays, which are called at each q² for both CP states.
    VECTOR, VECTOR_WITH_S, PSEUDOSCALAR, BARYON, PHOTON, LEPTONIC, NEUTRINO, INCLUSIVE
    KSTAR_LARGE_RECOIL, KSTAR_LOW_RECOIL, KAON_LARGE_RECOIL, KAON_LOW_RECOIL, SOFT_PHOTON
    # Decays that are called for the even and for the odd parts.
    VECTOR_AVERAGE, PSEUDOSCALAR_AVERAGE, UNTAGGED

cdef union Outputs:
    CkmFactors ckm
    Cartesian cartesian
    Angular angular
    LeptonAngle lepton_angle
    Moments moments
    PhotonRates photon
    LeptonicRates leptonic
    NeutrinoRates neutrino
    Rate rate
    Lanes[16] rows  # at least as many as in any of the above


cdef inline dict catalogue(void* x):
    """By name: the number, and the input and output as dicts. x points to enough zeros for any struct."""
    cdef Outputs* out = <Outputs*> x
    return {
        "nothing": (NOTHING, {}, {}),
        "series": (SERIES, (<Arguments*> x)[0], {}),
        "bounded_series": (BOUNDED_SERIES, (<Arguments*> x)[0], {}),
        "ckm": (CKM, (<Wolfenstein*> x)[0], out.ckm),
        "cartesian": (CARTESIAN, (<Polar*> x)[0], out.cartesian),
        "vector": (VECTOR, (<VectorInput*> x)[0], out.angular),
        "vector_with_S": (VECTOR_WITH_S, (<VectorInput*> x)[0], out.angular),
        "untagged": (UNTAGGED, (<VectorInput*> x)[0], out.angular),
        "vector_average": (VECTOR_AVERAGE, (<VectorInput*> x)[0], out.angular),
        "pseudoscalar": (PSEUDOSCALAR, (<PseudoscalarInput*> x)[0], out.lepton_angle),
        "pseudoscalar_average": (PSEUDOSCALAR_AVERAGE, (<PseudoscalarInput*> x)[0], out.lepton_angle),
        "baryon": (BARYON, (<BaryonInput*> x)[0], out.moments),
        "photon": (PHOTON, (<PhotonInput*> x)[0], out.photon),
        "leptonic": (LEPTONIC, (<LeptonicInput*> x)[0], out.leptonic),
        "neutrino": (NEUTRINO, (<NeutrinoInput*> x)[0], out.neutrino),
        "inclusive": (INCLUSIVE, (<Rate*> x)[0], out.rate),
        "kstar_large_recoil": (KSTAR_LARGE_RECOIL, (<KstarLargeRecoil*> x)[0], out.angular),
        "kstar_low_recoil": (KSTAR_LOW_RECOIL, (<KstarLowRecoil*> x)[0], out.angular),
        "kaon_large_recoil": (KAON_LARGE_RECOIL, (<KaonLargeRecoil*> x)[0], out.lepton_angle),
        "kaon_low_recoil": (KAON_LOW_RECOIL, (<KaonLowRecoil*> x)[0], out.lepton_angle),
        "soft_photon": (SOFT_PHOTON, (<SoftPhoton*> x)[0], out.photon),
    }


cdef inline void call_function(int kernel, Outputs* out, const void* x) noexcept nogil:
    if kernel == CKM:
        ckm_factors(&out.ckm, <Wolfenstein*> x)
    elif kernel == CARTESIAN:
        cartesian(&out.cartesian, <Polar*> x)


cdef inline void add_decay(int kernel, Outputs* out, const void* x, const Node* k, State cp) noexcept nogil:
    if kernel == VECTOR or kernel == VECTOR_WITH_S:
        vector(&out.angular, <VectorInput*> x, k, cp, kernel == VECTOR_WITH_S)
    elif kernel == PSEUDOSCALAR:
        pseudoscalar(&out.lepton_angle, <PseudoscalarInput*> x, k, cp)
    elif kernel == BARYON:
        baryon(&out.moments, <BaryonInput*> x, k, cp)
    elif kernel == PHOTON:
        photon(&out.photon, <PhotonInput*> x, k, cp)
    elif kernel == LEPTONIC:
        leptonic(&out.leptonic, <LeptonicInput*> x, k, cp)
    elif kernel == NEUTRINO:
        neutrino(&out.neutrino, <NeutrinoInput*> x, k)
    elif kernel == INCLUSIVE:
        inclusive(&out.rate, <Rate*> x, k)
    elif kernel == KSTAR_LARGE_RECOIL:
        kstar_large_recoil(&out.angular, <KstarLargeRecoil*> x, k, cp)
    elif kernel == KSTAR_LOW_RECOIL:
        kstar_low_recoil(&out.angular, <KstarLowRecoil*> x, k, cp)
    elif kernel == KAON_LARGE_RECOIL:
        kaon_large_recoil(&out.lepton_angle, <KaonLargeRecoil*> x, k, cp)
    elif kernel == KAON_LOW_RECOIL:
        kaon_low_recoil(&out.lepton_angle, <KaonLowRecoil*> x, k, cp)
    elif kernel == SOFT_PHOTON:
        soft_photon(&out.photon, <SoftPhoton*> x, k, cp)


cdef inline void add_part(int kernel, Outputs* out, const void* x, const Node* k, State part) noexcept nogil:
    """Rates are quadratic, so (J + J̄)/2 = J(even) + J(odd). That is quicker: half of each part's terms vanish."""
    if kernel == VECTOR_AVERAGE:
        vector(&out.angular, <VectorInput*> x, k, part, False)
    elif kernel == PSEUDOSCALAR_AVERAGE:
        pseudoscalar(&out.lepton_angle, <PseudoscalarInput*> x, k, part)
    elif kernel == UNTAGGED:
        untagged_vector(&out.angular, <VectorInput*> x, k, part)
