"""Distributions of counts as polynomials: the coefficient of z**s is the chance of exactly s.

Adding independent counts multiplies their polynomials. Coefficients run along the first axis.
"""

import numpy as np

from engine.core.arrays import Floats

NEGLIGIBLE = 1e-30


def multiply(first: Floats, second: Floats, most_terms: int | None = None) -> Floats:
    terms = len(first) + len(second) - 1
    terms = min(terms, most_terms or terms)
    product = np.zeros((terms, *first.shape[1:]))
    for power, coefficient in enumerate(first[:terms]):
        kept = second[: terms - power]
        product[power : power + len(kept)] += coefficient * kept
    return product


def count_distribution(chances: Floats) -> Floats:
    """p[s]: exactly s of these independent events happen. A negligible tail is left off."""
    if not len(chances):
        return np.ones(1)
    factors = np.stack([1 - chances, chances])
    while factors.shape[1] > 1:
        if factors.shape[1] % 2:
            factors = np.column_stack([factors, np.eye(len(factors), 1)])
        # Likely events stand together. Pairing distant ones keeps every product short.
        half = factors.shape[1] // 2
        factors = multiply(factors[:, :half], factors[:, half:])
        factors = factors[: np.flatnonzero(factors.max(axis=1) > NEGLIGIBLE)[-1] + 1]
    return factors[:, 0]
