import numpy as np
import pytest
from scipy import sparse

from psycore.core.threads import one_thread
from psycore.numerics import products
from psycore.numerics.arrays import invert

RNG = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(products, "SHARE", 1)
    monkeypatch.setattr(one_thread, "lent", 3)


@pytest.mark.parametrize(("left", "right"), [((7, 5), (5, 4)), ((2, 5), (5, 4)), ((2, 1, 8, 5), (2, 4, 5, 3))])
def test_a_shared_product_is_the_plain_one(left, right):
    left, right = RNG.normal(size=left), RNG.normal(size=right)
    np.testing.assert_allclose(products.product(left, right), left @ right)


def test_so_is_a_sparse_one():
    left, right = sparse.random_array((11, 6), density=0.3, format="csr", rng=RNG), RNG.normal(size=(6, 4))
    np.testing.assert_allclose(products.product(left, right), left.toarray() @ right)


def test_a_large_matrix_is_inverted():
    root = RNG.normal(size=(2, 150, 200))
    inverse, log_determinant = invert(root @ root.mT)
    np.testing.assert_allclose(inverse @ root @ root.mT, [np.eye(150)] * 2, atol=1e-9)
    np.testing.assert_allclose(log_determinant, np.linalg.slogdet(root @ root.mT)[1])
