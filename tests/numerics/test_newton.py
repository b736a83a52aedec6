import numpy as np
import pytest
from scipy import optimize

from psycore.numerics.arrays import GroupSums, invert
from psycore.numerics.newton import minimise


def rosenbrock(x, _):
    parts = (optimize.rosen, optimize.rosen_der, optimize.rosen_hess)
    return tuple(np.array([part(row) for row in x]) for part in parts)


def test_every_start_reaches_the_bottom_of_a_curved_valley():
    found = minimise(rosenbrock, np.random.default_rng(0).normal(0, 3, (50, 2)), tolerance=1e-14)
    assert found.converged.all()
    np.testing.assert_allclose(found.x, 1, atol=1e-5)


def test_a_saddle_is_left_although_its_gradient_is_zero():
    def double_well(x, _):
        return (x[:, 0] ** 2 - 1) ** 2, 4 * x * (x**2 - 1), (12 * x**2 - 4)[:, :, None]

    assert abs(minimise(double_well, np.zeros((1, 1))).x[0, 0]) == pytest.approx(1, abs=1e-4)


def test_bounded_least_squares_agrees_with_scipy():
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(200, 6, 4)), rng.normal(size=(200, 6))

    def squares(x, live):
        residual = np.matvec(a[live], x) - b[live]
        return 0.5 * (residual**2).sum(axis=1), np.vecmat(residual, a[live]), a[live].mT @ a[live]

    found = minimise(squares, np.zeros((200, 4)), (-0.1, 0.3), tolerance=1e-13)
    assert found.converged.all()
    expected = [optimize.lsq_linear(*pair, bounds=(-0.1, 0.3), method="bvls").x for pair in zip(a, b, strict=True)]
    np.testing.assert_allclose(found.x, expected, atol=1e-6)


def test_an_unbounded_problem_does_not_converge():
    def slope(x, _):
        return x[:, 0], np.ones_like(x), np.zeros((len(x), 1, 1))

    assert not minimise(slope, np.zeros((1, 1)), max_iterations=20).converged[0]


@pytest.mark.parametrize(("count", "size"), [(1, 3), (40, 3), (2, 20), (2, 150)])
def test_inverses_agree_with_numpy_and_flag_indefinite_matrices(count, size):
    root = np.random.default_rng(2).normal(size=(count, size, 2 * size))
    matrices = root @ root.mT
    inverse, log_determinant = invert(matrices)
    np.testing.assert_allclose(inverse, np.linalg.inv(matrices), rtol=1e-8, atol=1e-10)
    np.testing.assert_allclose(log_determinant, np.linalg.slogdet(matrices).logabsdet)
    assert np.isnan(invert(-matrices)[1]).all()


def test_group_sums():
    x = np.array([[1.0, 2, 3, 0], [1, 0, 1, 5], [1, 7, 8, 1], [1, 1, 2, 2]])
    np.testing.assert_array_equal(GroupSums(np.array([1, 0, 1, 1]), 3)(x), [x[1], [3, 10, 13, 3], [0, 0, 0, 0]])
