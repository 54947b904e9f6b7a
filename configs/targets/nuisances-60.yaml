# Six fitted parameters and 54 nuisances, in 300 predictions whose normalisations are uncertain by 6 %.
likelihood: global_fits.py:gentle
parameters:
  c1: {uniform: [-3, 3]}
  c2: {uniform: [-3, 3]}
  c3: {uniform: [-3, 3]}
  c4: {uniform: [-3, 3]}
  c5: {uniform: [-3, 3]}
  c6: {uniform: [-3, 3]}
  n1: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n2: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n3: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n4: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n5: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n6: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n7: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n8: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n9: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n10: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n11: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n12: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n13: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n14: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n15: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n16: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n17: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n18: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n19: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n20: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n21: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n22: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n23: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n24: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n25: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n26: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n27: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n28: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n29: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n30: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n31: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n32: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n33: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n34: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n35: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n36: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n37: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n38: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n39: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n40: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n41: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n42: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n43: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n44: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n45: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n46: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n47: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n48: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n49: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n50: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n51: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n52: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n53: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
  n54: {gaussian: {mean: 0, sigma: 1}, nuisance: true}
