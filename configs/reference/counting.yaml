# The reference posterior of a signal: 3 events, over a background known from 10 in a sideband 5 times as large.
reference:
  counting: {observed: 3, sideband: 10, scale: 5}
