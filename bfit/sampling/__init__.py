"""Markov chains find the modes, and adaptive importance sampling weighs them."""
