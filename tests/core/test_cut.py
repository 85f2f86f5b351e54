import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.sparse import csr_array
from scipy.sparse.csgraph import laplacian
from sklearn.metrics import adjusted_rand_score

from hsiclust.core import cut
from hsiclust.core.cut import diffusion_cut, normalised_cut, spectrum

TRUTH = np.arange(120) % 4


def planted(leak, seed=0):
    affinity = np.random.default_rng(seed).random((120, 120)) * np.where(TRUTH[:, None] == TRUTH, 1, leak)
    return (affinity + affinity.T) * (1 - np.eye(120))


@pytest.mark.parametrize("leak", [0, 0.1])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_the_spectrum_is_the_laplacians_and_the_cut_is_the_planted_one(monkeypatch, leak, form):
    monkeypatch.setattr(cut, "_DENSE_SAMPLES", 10)
    costs, vectors = spectrum(form(planted(leak)), 6)
    expected = laplacian(planted(leak), normed=True)
    assert np.allclose(costs, np.linalg.eigvalsh(expected)[:6])
    assert np.allclose(expected @ vectors, vectors * costs, atol=1e-6)
    assert adjusted_rand_score(TRUTH, normalised_cut(form(planted(leak)), 4, np.random.default_rng(0))) == 1


def test_a_batch_has_each_graphs_spectrum():
    assert np.allclose(spectrum(np.stack([planted(0.3), planted(0.1)]), 6).costs[1], spectrum(planted(0.1), 6).costs)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_sample_without_links_takes_no_cluster(form):
    labels = normalised_cut(form(np.pad(planted(0.1), (0, 1))), 4, np.random.default_rng(0))
    assert adjusted_rand_score(TRUTH, labels[:-1]) == 1


def test_the_diffusion_cut_finds_many_small_clusters():
    truth = np.arange(200) % 40
    affinity = np.random.default_rng(0).random((200, 200)) * np.where(truth[:, None] == truth, 1, 0.01)
    assert (
        adjusted_rand_score(truth, diffusion_cut(csr_array(affinity + affinity.T), 40, np.random.default_rng(0))) == 1
    )


@pytest.mark.parametrize("sizes", [(60, 60), (300, 40, 20)])
def test_the_diffusion_cut_leaves_separate_rings_whole(sizes):
    links = block_diag(*(np.roll(np.eye(size), 1, 0) for size in sizes))
    labels = diffusion_cut(csr_array(links + links.T), len(sizes), np.random.default_rng(0))
    assert adjusted_rand_score(np.arange(len(sizes)).repeat(sizes), labels) == 1
