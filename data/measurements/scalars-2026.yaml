# To add: Bs → ee, which constrains scalar operators with electrons.
measurements:
  - set: lhcb-2003.03999
