# To add: the rate of B+ → Kνν, and 14 limits on B → K(*)νν.
measurements:
  - set: belle2-2311.14647
  - set: belle-1702.03224
  - set: belle-1303.3719
  - set: babar-1303.7465
  - set: babar-1009.1529
