import numpy as np
import pytest

from hsiclust.core.pursuit import Pursuit


def rbf(left, right):
    return np.exp(-((left[:, None] - right) ** 2).sum(2))


def plain_gains(window, atoms, classes, n_classes, sparsity, ridge):
    """Simultaneous kernel OMP as it is printed, with a dense solve at every step."""
    gram, kernel = rbf(atoms, atoms), rbf(atoms, window)
    support, correlations = [], kernel
    for _ in range(min(sparsity, len(atoms))):
        energy = (correlations**2).sum(1)
        energy[support] = -1
        support.append(energy.argmax())
        solved = np.linalg.solve(gram[np.ix_(support, support)] + ridge * np.eye(len(support)), kernel[support])
        correlations = kernel - gram[:, support] @ solved
    codes = np.zeros_like(kernel)
    codes[support] = solved
    own = [codes * (classes == index)[:, None] for index in range(n_classes)]
    return [(2 * part * kernel - part * (gram @ part)).sum() / len(window) for part in own]


def problem(size, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(0, 0.4, (size, 5)), np.arange(size) % 3, random.normal(0, 0.4, (300, 5))


def test_two_atoms_by_hand():
    gains = Pursuit(np.array([[0.0], [3.0]]), [0, 1], 1, 0.25).gains(np.array([[0.0], [2.0]]))
    np.testing.assert_allclose(gains, [[0.96, 0], [0, 0.96 * np.exp(-2)]], 1e-6)  # a = 0.8 k; 2 a k - a^2


@pytest.mark.parametrize(("size", "sparsity", "ridge"), [(4, 16, 0.1), (64, 1, 0.3), (65, 7, 0.02), (150, 16, 0.1)])
def test_agrees_with_the_plain_algorithm(size, sparsity, ridge):
    atoms, classes, samples = problem(size)
    wanted = [plain_gains(sample[None], atoms, classes, 3, sparsity, ridge) for sample in samples]
    np.testing.assert_allclose(Pursuit(atoms, classes, sparsity, ridge).gains(samples), wanted, atol=2e-4)


def test_windows_share_a_support():
    atoms, classes, samples = problem(40)
    random = np.random.default_rng(1)
    windows = random.integers(len(samples), size=(270, 5))
    windows[:, 1:][random.random((270, 4)) < 0.3] = -1
    wanted = [plain_gains(samples[rows[rows >= 0]], atoms, classes, 3, 8, 0.1) for rows in windows]
    np.testing.assert_allclose(Pursuit(atoms, classes, 8, 0.1).gains(samples, windows), wanted, atol=2e-4)


def test_barred_atoms_are_as_good_as_absent():
    atoms, classes, samples = problem(20)
    barred = np.random.default_rng(2).random((len(samples), 20)) < 0.5
    wanted = [plain_gains(x[None], atoms[~b], classes[~b], 3, 10, 0.1) for x, b in zip(samples, barred, strict=True)]
    np.testing.assert_allclose(Pursuit(atoms, classes, 10, 0.1).gains(samples, barred=barred), wanted, atol=2e-4)


def test_a_sample_beyond_the_kernel_takes_its_nearest_free_atom():
    pursuit, far = Pursuit(np.array([[0.0], [1.0], [2.0]]), [0, 1, 2], 3, 0.1), np.array([[-50.0], [50.0]])
    assert pursuit.gains(far).argmax(1).tolist() == [0, 2]
    assert pursuit.gains(far, barred=np.array([[True, False, True]] * 2)).argmax(1).tolist() == [1, 1]


def test_repeated_atoms_with_hardly_any_ridge():
    atoms, classes = np.repeat([[0.0], [1.0]], 20, 0), np.repeat([0, 1], 20)
    np.testing.assert_allclose(Pursuit(atoms, classes, 16, 1e-6).gains(atoms[[0, -1]]), np.eye(2), atol=1e-3)
