# The tables of F. Beaujean's thesis (TU München, 2012) as printed, in absolute units.
'4.1':
  I: {d: 2.0, N_g: 4.0, t_final: 2.0, perplexity_percent: 96.5, ESS_percent: 94.7}
  II: {d: 2.0, N_g: 4.0, t_final: 2.0, perplexity_percent: 96.0, ESS_percent: 93.7}
  III: {d: 2.0, N_g: 4.0, t_final: 2.0, perplexity_percent: 90.0, ESS_percent: 90.0}
  IV: {d: 22.0, N_g: 4.0, t_final: 5.0, perplexity_percent: 56.6, ESS_percent: 22.9}
  V: {d: 22.0, N_g: 4.0, t_final: 20.0, perplexity_percent: 67.0, ESS_percent: 27.7}
  VI: {d: 22.0, N_g: 4.0, t_final: 6.0, perplexity_percent: 61.0, ESS_percent: 44.0}
  VII: {d: 32.0, N_g: 1.0}
  VIII: {d: 42.0, N_g: 1.0, t_final: 7.0, perplexity_percent: 25.0, ESS_percent: 7.5}
  IX: {d: 12.0, N_g: 1.0, t_final: 4.0, perplexity_percent: 69.0, ESS_percent: 50.0}
  X: {d: 32.0, N_g: 1.0, t_final: 7.0, perplexity_percent: 29.0, ESS_percent: 8.6}
'7.1':
  (-,+,-): {C7: -0.293, C9: 3.69, C10: -4.19, log_MAP: 425.22, R_like: 402.59, p_like_percent: 60.0, R_pull: 48.4, p_pull_percent: 75.0,
    log_Z: 385.3}
  (+,-,+): {C7: 0.416, C9: -4.59, C10: 4.05, log_MAP: 425.08, R_like: 402.49, p_like_percent: 60.0, R_pull: 48.5, p_pull_percent: 75.0,
    log_Z: 385.2}
  (-,-,+): {C7: -0.393, C9: -3.12, C10: 3.2, log_MAP: 404.67, R_like: 387.88, p_like_percent: 0.9, R_pull: 76.5, p_pull_percent: 4.0,
    log_Z: 363.9}
  (+,+,-): {C7: 0.558, C9: 2.25, C10: -3.24, log_MAP: 400.91, R_like: 384.52, p_like_percent: 0.2, R_pull: 83.1, p_pull_percent: 1.0,
    log_Z: 358.9}
  SM: {C7: -0.327, C9: 4.28, C10: -4.15, log_MAP: 431.46, R_like: 402.53, p_like_percent: 70.0, R_pull: 48.5, p_pull_percent: 83.0,
    log_Z: 392.6}
'7.2':
  nominal SM-like: {C7 mode: -0.28, C7 low68: -0.34, C7 high68: -0.23, C7 low95: -0.41, C7 high95: -0.19, C9 mode: 3.64, C9 low68: 3.1,
    C9 high68: 4.4, C9 low95: 2.6, C9 high95: 5.2, C10 mode: -3.92, C10 low68: -4.4, C10 high68: -3.4, C10 low95: -4.8, C10 high95: -2.8}
  nominal sign-flipped: {C7 mode: 0.4, C7 low68: 0.35, C7 high68: 0.45, C7 low95: 0.31, C7 high95: 0.52, C9 mode: -4.56, C9 low68: -5.2,
    C9 high68: -4.0, C9 low95: -5.9, C9 high95: -3.5, C10 mode: 3.86, C10 low68: 3.3, C10 high68: 4.3, C10 low95: 2.7, C10 high95: 4.7}
  wide SM-like: {C7 mode: -0.3, C7 low68: -0.39, C7 high68: -0.19, C7 low95: -0.53, C7 high95: -0.13, C9 mode: 3.84, C9 low68: 2.9,
    C9 high68: 5.1, C9 low95: 2.2, C9 high95: 6.2, C10 mode: -3.24, C10 low68: -4.0, C10 high68: -2.5, C10 low95: -4.7, C10 high95: -1.9}
  wide sign-flipped: {C7 mode: 0.38, C7 low68: 0.3, C7 high68: 0.48, C7 low95: 0.24, C7 high95: 0.61, C9 mode: -4.64, C9 low68: -5.6,
    C9 high68: -3.8, C9 low95: -6.7, C9 high95: -3.1, C10 mode: 3.3, C10 low68: 2.6, C10 high68: 3.9, C10 low95: 2.0, C10 high95: 4.6}
'7.3':
  SM-like: {Lambda_7_TeV lower: 29.0, Lambda_7_TeV upper: 38.0, Lambda_9_TeV lower: 28.0, Lambda_9_TeV upper: 37.0, Lambda_10_TeV lower: 30.0,
    Lambda_10_TeV upper: 44.0}
  sign-flipped: {Lambda_7_TeV lower: 12.0, Lambda_7_TeV upper: 13.0, Lambda_9_TeV lower: 11.0, Lambda_9_TeV upper: 13.0, Lambda_10_TeV lower: 12.0,
    Lambda_10_TeV upper: 13.0}
'7.4':
  I: {d: 24.0, N_g: 2.0, t_final: 12.0, perplexity_percent: 32.0, ESS_percent: 11.0}
  II: {d: 18.0, N_g: 4.0, t_final: 11.0, perplexity_percent: 70.0, ESS_percent: 45.0}
  III: {d: 24.0, N_g: 4.0, t_final: 14.0, perplexity_percent: 58.0, ESS_percent: 32.0}
  IV: {d: 31.0, N_g: 4.0, t_final: 11.0, perplexity_percent: 49.0, ESS_percent: 23.0}
  V: {d: 31.0, N_g: 5.0, t_final: 10.0, perplexity_percent: 21.0, ESS_percent: 6.0}
  VI: {d: 28.0, N_g: 1.0, t_final: 4.0, perplexity_percent: 53.0, ESS_percent: 30.0}
'7.5':
  AT3(B0->K*mumu)[1,6]: {mode: 0.454, err_up: 0.081, err_down: 0.086, err95_up: 0.181, err95_down: 0.158}
  AT4(B0->K*mumu)[1,6]: {mode: 0.565, err_up: 0.156, err_down: 0.121, err95_up: 0.355, err95_down: 0.234}
  AT5(B0->K*mumu)[1,6]: {mode: 0.468, err_up: 0.019, err_down: 0.025, err95_up: 0.03, err95_down: 0.056}
  ATre(B0->K*mumu)[1,6]: {mode: 0.33, err_up: 0.14, err_down: 0.1, err95_up: 0.25, err95_down: 0.22}
  HT1(B0->K*mumu)[1,6]: {mode: 0.441, err_up: 0.055, err_down: 0.058, err95_up: 0.105, err95_down: 0.113}
  HT2(B0->K*mumu)[1,6]: {mode: -0.271, err_up: 0.057, err_down: 0.06, err95_up: 0.117, err95_down: 0.117}
'7.6':
  HT1(B0->K*mumu)[14.18,16]: {mode: 0.99969, err_up: 9.0e-05, err_down: 0.00011, err95_up: 0.00015, err95_down: 0.00026}
  HT2(B0->K*mumu)[14.18,16]: {mode: -0.9843, err_up: 0.0023, err_down: 0.0022, err95_up: 0.0056, err95_down: 0.0039}
  HT3(B0->K*mumu)[14.18,16]: {mode: -0.9837, err_up: 0.0022, err_down: 0.0019, err95_up: 0.0053, err95_down: 0.0033}
  HT1(B0->K*mumu)[16,19.21]: {mode: 0.99896, err_up: 0.00025, err_down: 0.00032, err95_up: 0.00044, err95_down: 0.00076}
  HT2(B0->K*mumu)[16,19.21]: {mode: -0.9704, err_up: 0.0018, err_down: 0.0019, err95_up: 0.0042, err95_down: 0.0037}
  HT3(B0->K*mumu)[16,19.21]: {mode: -0.9614, err_up: 0.0015, err_down: 0.0012, err95_up: 0.0037, err95_down: 0.0021}
  HT1(B0->K*mumu)[14.18,19.21]: {mode: 0.99772, err_up: 0.00058, err_down: 0.00078, err95_up: 0.00105, err95_down: 0.00179}
  HT2(B0->K*mumu)[14.18,19.21]: {mode: -0.9733, err_up: 0.0027, err_down: 0.0023, err95_up: 0.0057, err95_down: 0.0043}
  HT3(B0->K*mumu)[14.18,19.21]: {mode: -0.9608, err_up: 0.0019, err_down: 0.0015, err95_up: 0.0045, err95_down: 0.0027}
B.1:
  BR(B+->Kmumu)[2,4.3]: {central: 8.1e-08, mode: 8.5e-08, err_up: 2.5e-08, err_down: 1.3e-08}
  BR(B+->Kmumu)[1,6]: {central: 1.75e-07, mode: 1.85e-07, err_up: 5.4e-08, err_down: 2.8e-08}
  BR(B0->K*mumu)[2,4.3]: {central: 1.05e-07, mode: 6.9e-08, err_up: 7.7e-08, err_down: 4.1e-08}
  BR(B0->K*mumu)[1,6]: {central: 2.46e-07, mode: 1.64e-07, err_up: 1.8e-07, err_down: 8.3e-08}
  AFB(B0->K*mumu)[2,4.3]: {central: 0.086, mode: 0.055, err_up: 0.087, err_down: 0.033}
  AFB(B0->K*mumu)[1,6]: {central: 0.05, mode: 0.03, err_up: 0.07, err_down: 0.02}
  FL(B0->K*mumu)[2,4.3]: {central: 0.78, mode: 0.85, err_up: 0.08, err_down: 0.2}
  FL(B0->K*mumu)[1,6]: {central: 0.73, mode: 0.81, err_up: 0.09, err_down: 0.22}
  J1s(B0->K*mumu)[2,4.3]: {central: 1.26e-08, mode: 1.18e-08, err_up: 4.8e-09, err_down: 3.5e-09}
  J1s(B0->K*mumu)[1,6]: {central: 3.66e-08, mode: 3.43e-08, err_up: 1.37e-08, err_down: 9.5e-09}
  J1c(B0->K*mumu)[2,4.3]: {central: 6.3e-08, mode: 3.1e-08, err_up: 5.7e-08, err_down: 2.9e-08}
  J1c(B0->K*mumu)[1,6]: {central: 1.37e-07, mode: 8.3e-08, err_up: 1.07e-07, err_down: 7.6e-08}
  J2s(B0->K*mumu)[2,4.3]: {central: 4.2e-09, mode: 3.9e-09, err_up: 1.6e-09, err_down: 1.2e-09}
  J2s(B0->K*mumu)[1,6]: {central: 1.21e-08, mode: 1.13e-08, err_up: 4.5e-09, err_down: 3.1e-09}
  J2c(B0->K*mumu)[2,4.3]: {central: -6.1e-08, mode: -3.0e-08, err_up: 2.8e-08, err_down: 5.6e-08}
  J2c(B0->K*mumu)[1,6]: {central: -1.33e-07, mode: -7.9e-08, err_up: 7.5e-08, err_down: 1.05e-07}
  J4(B0->K*mumu)[2,4.3]: {central: 7.7e-09, mode: 5.7e-09, err_up: 3.9e-09, err_down: 2.4e-09}
  J4(B0->K*mumu)[1,6]: {central: 1.82e-08, mode: 1.43e-08, err_up: 8.2e-09, err_down: 6.2e-09}
  J5(B0->K*mumu)[2,4.3]: {central: -1.07e-08, mode: -6.9e-09, err_up: 3.7e-09, err_down: 6.4e-09}
  J5(B0->K*mumu)[1,6]: {central: -2.58e-08, mode: -1.8e-08, err_up: 8.8e-09, err_down: 1.37e-08}
  J6s(B0->K*mumu)[2,4.3]: {central: 9.0e-09, mode: 8.4e-09, err_up: 4.5e-09, err_down: 2.9e-09}
  J6s(B0->K*mumu)[1,6]: {central: 1.21e-08, mode: 1.19e-08, err_up: 8.7e-09, err_down: 7.4e-09}
  J7(B0->K*mumu)[2,4.3]: {central: 2.78e-09, mode: 2.52e-09, err_up: 1.5e-09, err_down: 1.06e-09}
  J7(B0->K*mumu)[1,6]: {central: 6.21e-09, mode: 5.86e-09, err_up: 3.03e-09, err_down: 2.62e-09}
  J8(B0->K*mumu)[2,4.3]: {central: -9.7e-10, mode: -8.9e-10, err_up: 4.9e-10, err_down: 5.7e-10}
  J8(B0->K*mumu)[1,6]: {central: -2.14e-09, mode: -1.79e-09, err_up: 9.4e-10, err_down: 1.36e-09}
  AT3(B0->K*mumu)[2,4.3]: {central: 0.5, mode: 0.45, err_up: 0.12, err_down: 0.08}
  AT3(B0->K*mumu)[1,6]: {central: 0.47, mode: 0.42, err_up: 0.11, err_down: 0.08}
  AT4(B0->K*mumu)[2,4.3]: {central: 0.69, mode: 0.63, err_up: 0.17, err_down: 0.17}
  AT4(B0->K*mumu)[1,6]: {central: 0.71, mode: 0.64, err_up: 0.18, err_down: 0.15}
  AT5(B0->K*mumu)[2,4.3]: {central: 0.42, mode: 0.41, err_up: 0.03, err_down: 0.05}
  AT5(B0->K*mumu)[1,6]: {central: 0.48, mode: 0.48, err_up: 0.01, err_down: 0.03}
  ATre(B0->K*mumu)[2,4.3]: {central: 0.54, mode: 0.61, err_up: 0.1, err_down: 0.13}
  ATre(B0->K*mumu)[1,6]: {central: 0.25, mode: 0.29, err_up: 0.14, err_down: 0.14}
  HT1(B0->K*mumu)[2,4.3]: {central: 0.48, mode: 0.45, err_up: 0.08, err_down: 0.08}
  HT1(B0->K*mumu)[1,6]: {central: 0.45, mode: 0.42, err_up: 0.07, err_down: 0.07}
  HT2(B0->K*mumu)[2,4.3]: {central: -0.34, mode: -0.29, err_up: 0.08, err_down: 0.08}
  HT2(B0->K*mumu)[1,6]: {central: -0.33, mode: -0.29, err_up: 0.07, err_down: 0.07}
B.2:
  BR(B+->Kmumu)[14.18,16]: {central: 3.7e-08, mode: 3.9e-08, err_up: 2.2e-08, err_down: 9.0e-09}
  BR(B+->Kmumu)[16,22.86]: {central: 6.8e-08, mode: 7.3e-08, err_up: 4.3e-08, err_down: 2.2e-08}
  BR(B+->Kmumu)[14.18,22.86]: {central: 1.04e-07, mode: 1.11e-07, err_up: 6.6e-08, err_down: 2.8e-08}
  BR(B0->K*mumu)[14.18,16]: {central: 1.26e-07, mode: 1.19e-07, err_up: 3.7e-08, err_down: 3.1e-08}
  BR(B0->K*mumu)[16,19.21]: {central: 1.46e-07, mode: 1.41e-07, err_up: 4.0e-08, err_down: 3.8e-08}
  BR(B0->K*mumu)[14.18,19.21]: {central: 2.72e-07, mode: 2.57e-07, err_up: 8.0e-08, err_down: 6.8e-08}
  AFB(B0->K*mumu)[14.18,16]: {central: -0.44, mode: -0.44, err_up: 0.07, err_down: 0.07}
  AFB(B0->K*mumu)[16,19.21]: {central: -0.38, mode: -0.37, err_up: 0.06, err_down: 0.07}
  AFB(B0->K*mumu)[14.18,19.21]: {central: -0.41, mode: -0.4, err_up: 0.06, err_down: 0.07}
  FL(B0->K*mumu)[14.18,16]: {central: 0.36, mode: 0.38, err_up: 0.04, err_down: 0.06}
  FL(B0->K*mumu)[16,19.21]: {central: 0.34, mode: 0.35, err_up: 0.02, err_down: 0.03}
  FL(B0->K*mumu)[14.18,19.21]: {central: 0.35, mode: 0.36, err_up: 0.04, err_down: 0.05}
  J1s(B0->K*mumu)[14.18,16]: {central: 4.51e-08, mode: 4.44e-08, err_up: 9.6e-09, err_down: 1.0e-08}
  J1s(B0->K*mumu)[16,19.21]: {central: 5.44e-08, mode: 5.1e-08, err_up: 1.48e-08, err_down: 1.11e-08}
  J1s(B0->K*mumu)[14.18,19.21]: {central: 9.96e-08, mode: 9.7e-08, err_up: 2.31e-08, err_down: 2.21e-08}
  J1c(B0->K*mumu)[14.18,16]: {central: 3.43e-08, mode: 3.23e-08, err_up: 1.31e-08, err_down: 1.37e-08}
  J1c(B0->K*mumu)[16,19.21]: {central: 3.72e-08, mode: 3.4e-08, err_up: 1.41e-08, err_down: 1.07e-08}
  J1c(B0->K*mumu)[14.18,19.21]: {central: 7.14e-08, mode: 6.64e-08, err_up: 2.75e-08, err_down: 2.43e-08}
  J2s(B0->K*mumu)[14.18,16]: {central: 1.5e-08, mode: 1.48e-08, err_up: 3.2e-09, err_down: 3.3e-09}
  J2s(B0->K*mumu)[16,19.21]: {central: 1.81e-08, mode: 1.7e-08, err_up: 4.9e-09, err_down: 3.7e-09}
  J2s(B0->K*mumu)[14.18,19.21]: {central: 3.31e-08, mode: 3.23e-08, err_up: 7.7e-09, err_down: 7.4e-09}
  J2c(B0->K*mumu)[14.18,16]: {central: -3.41e-08, mode: -3.21e-08, err_up: 1.36e-08, err_down: 1.31e-08}
  J2c(B0->K*mumu)[16,19.21]: {central: -3.7e-08, mode: -3.38e-08, err_up: 1.07e-08, err_down: 1.41e-08}
  J2c(B0->K*mumu)[14.18,19.21]: {central: -7.11e-08, mode: -6.61e-08, err_up: 2.42e-08, err_down: 2.74e-08}
  J3(B0->K*mumu)[14.18,16]: {central: -1.11e-08, mode: -9.9e-09, err_up: 5.9e-09, err_down: 7.1e-09}
  J3(B0->K*mumu)[16,19.21]: {central: -2.19e-08, mode: -2.12e-08, err_up: 8.9e-09, err_down: 8.2e-09}
  J3(B0->K*mumu)[14.18,19.21]: {central: -3.29e-08, mode: -3.06e-08, err_up: 1.44e-08, err_down: 1.57e-08}
  J4(B0->K*mumu)[14.18,16]: {central: 2.65e-08, mode: 2.47e-08, err_up: 9.5e-09, err_down: 8.5e-09}
  J4(B0->K*mumu)[16,19.21]: {central: 3.27e-08, mode: 3.1e-08, err_up: 1.08e-08, err_down: 9.6e-09}
  J4(B0->K*mumu)[14.18,19.21]: {central: 5.92e-08, mode: 5.49e-08, err_up: 2.06e-08, err_down: 1.77e-08}
  J5(B0->K*mumu)[14.18,16]: {central: -3.54e-08, mode: -3.36e-08, err_up: 8.7e-09, err_down: 8.7e-09}
  J5(B0->K*mumu)[16,19.21]: {central: -3.17e-08, mode: -2.95e-08, err_up: 6.3e-09, err_down: 8.0e-09}
  J5(B0->K*mumu)[14.18,19.21]: {central: -6.72e-08, mode: -6.23e-08, err_up: 1.34e-08, err_down: 1.79e-08}
  J6s(B0->K*mumu)[14.18,16]: {central: -5.5e-08, mode: -5.2e-08, err_up: 1.0e-08, err_down: 1.2e-08}
  J6s(B0->K*mumu)[16,19.21]: {central: -5.6e-08, mode: -5.3e-08, err_up: 1.1e-08, err_down: 1.2e-08}
  J6s(B0->K*mumu)[14.18,19.21]: {central: -1.11e-07, mode: -1.05e-07, err_up: 2.2e-08, err_down: 2.4e-08}
  AT2(B0->K*mumu)[14.18,16]: {central: -0.37, mode: -0.38, err_up: 0.17, err_down: 0.18}
  AT2(B0->K*mumu)[16,19.21]: {central: -0.6, mode: -0.64, err_up: 0.15, err_down: 0.1}
  AT2(B0->K*mumu)[14.18,19.21]: {central: -0.5, mode: -0.51, err_up: 0.16, err_down: 0.16}
  AT3(B0->K*mumu)[14.18,16]: {central: 1.47, mode: 1.45, err_up: 0.29, err_down: 0.31}
  AT3(B0->K*mumu)[16,19.21]: {central: 2.01, mode: 1.95, err_up: 0.42, err_down: 0.4}
  AT3(B0->K*mumu)[14.18,19.21]: {central: 1.72, mode: 1.67, err_up: 0.36, err_down: 0.34}
  AT4(B0->K*mumu)[14.18,16]: {central: 0.67, mode: 0.66, err_up: 0.14, err_down: 0.14}
  AT4(B0->K*mumu)[16,19.21]: {central: 0.48, mode: 0.48, err_up: 0.1, err_down: 0.1}
  AT4(B0->K*mumu)[14.18,19.21]: {central: 0.57, mode: 0.56, err_up: 0.12, err_down: 0.11}
  AT5(B0->K*mumu)[14.18,16]: {central: 0.081, mode: 0.085, err_up: 0.008, err_down: 0.008}
  AT5(B0->K*mumu)[16,19.21]: {central: 0.109, mode: 0.111, err_up: 0.014, err_down: 0.014}
  AT5(B0->K*mumu)[14.18,19.21]: {central: 0.12, mode: 0.123, err_up: 0.012, err_down: 0.012}
  ATre(B0->K*mumu)[14.18,16]: {central: -0.915, mode: -0.982, err_up: 0.11, err_down: 0.003}
  ATre(B0->K*mumu)[16,19.21]: {central: -0.767, mode: -0.777, err_up: 0.099, err_down: 0.089}
  ATre(B0->K*mumu)[14.18,19.21]: {central: -0.834, mode: -0.843, err_up: 0.075, err_down: 0.087}
  HT1(B0->K*mumu)[14.18,16]: {central: 0.9996, mode: 0.9996, err_up: 0.0002, err_down: 0.0003}
  HT1(B0->K*mumu)[16,19.21]: {central: 0.9986, mode: 0.9986, err_up: 0.0008, err_down: 0.0007}
  HT1(B0->K*mumu)[14.18,19.21]: {central: 0.9969, mode: 0.997, err_up: 0.0017, err_down: 0.0018}
  HT2(B0->K*mumu)[14.18,16]: {central: -0.9853, mode: -0.9844, err_up: 0.0027, err_down: 0.002}
  HT2(B0->K*mumu)[16,19.21]: {central: -0.9722, mode: -0.9719, err_up: 0.0034, err_down: 0.0024}
  HT2(B0->K*mumu)[14.18,19.21]: {central: -0.9751, mode: -0.9748, err_up: 0.004, err_down: 0.0031}
  HT3(B0->K*mumu)[14.18,16]: {central: -0.9845, mode: -0.9837, err_up: 0.0024, err_down: 0.0018}
  HT3(B0->K*mumu)[16,19.21]: {central: -0.9618, mode: -0.9614, err_up: 0.0017, err_down: 0.0011}
  HT3(B0->K*mumu)[14.18,19.21]: {central: -0.9613, mode: -0.9606, err_up: 0.0018, err_down: 0.0016}
