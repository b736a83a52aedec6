"""Special functions that SciPy lacks, or has only in a slow form."""

from scipy.special import digamma, gammaln

from psycore.numerics.arrays import Array

SHIFT = 6  # from here the asymptotic series below is right to ten digits


def trigamma(x: Array) -> Array:
    """ψ′(x) = 1/x² + ψ′(x + 1), until the series in 1/x applies (Abramowitz and Stegun, 6.4.12)."""
    near = sum(1 / (x + step) ** 2 for step in range(SHIFT))
    r = 1 / (x + SHIFT)
    s = r * r
    return near + r + s / 2 + r * s * (1 / 6 - s * (1 / 30 - s * (1 / 42 - s * (1 / 30 - s * 5 / 66))))


def log_rising(a: Array, count: Array) -> tuple[Array, Array, Array]:
    """log Γ(a + count) − log Γ(a), and its first two derivatives in a."""
    end = a + count
    return gammaln(end) - gammaln(a), digamma(end) - digamma(a), trigamma(end) - trigamma(a)
