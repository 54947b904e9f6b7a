# Chosen inputs of scripts/smeft_reference.py: coefficients of the Warsaw basis at 1 TeV, in 1/GeV².
semileptonic: {lq1_2223: 6.0e-10, lq3_2223: 4.0e-10, qe_2322: {Re: 3.0e-10, Im: -5.0e-10}, ld_2223: -4.0e-10, ed_1123: 5.0e-10}
loop-induced: {lq1_3323: -5.0e-8, lq3_3323: -5.0e-8, lu_2233: -1.0e-6, phiq1_23: -5.0e-10, phid_23: {Re: 4.0e-10, Im: 3.0e-10}}
dipoles and scalars: {dB_23: 3.0e-12, dW_32: {Re: 5.0e-12, Im: 4.0e-12}, dG_23: 1.0e-11, ledq_2223: 3.0e-11, ledq_2232: -2.0e-11}
