# To add: the searches for Bs → ττ and B+ → Kττ.
measurements:
  - set: lhcb-1703.02508
  - set: babar-1605.09637
