import numpy as np
import pytest
import torch

from hsiclust.core.conv.contrastive import contrastive_loss
from hsiclust.core.conv.joint import sparsity
from hsiclust.core.conv.layers import Convolution, Transform, as_tensor, per_layer
from hsiclust.core.conv.training import Trainer


def test_per_layer_repeats_the_last_value_and_cuts_to_depth():
    assert [per_layer(3, 2), per_layer((8, 16), 3), per_layer((8, 16), 1)] == [[3, 3], [8, 16, 16], [8]]


def test_penalty_is_the_thesis_s_with_singular_values_for_a_wide_matrix():
    axes = np.random.default_rng(0).normal(size=(7, 3))
    singular = np.linalg.svd(axes, compute_uv=False)
    expected = (singular**2).sum() / 2 - np.log(singular).sum() - 3 / 2
    assert Transform(np.ones(3), axes).penalty().item() == pytest.approx(expected, rel=1e-5)


def test_convolution_starts_with_uncorrelated_responses_of_unit_mean_variance():
    random = np.random.default_rng(0)
    maps = as_tensor(random.normal(size=(20, 2, 9, 11)).cumsum(-1))
    responses = Convolution(maps, 5, 3, random)(maps).detach().transpose(0, 1).flatten(1).numpy()
    assert np.mean(responses**2) == pytest.approx(1, abs=0.05)
    np.testing.assert_allclose(np.corrcoef(responses), np.eye(5), atol=0.1)


def test_sparsity_is_the_least_cost_over_sparse_codes():
    responses, codes = np.array([-2, -0.05, 0, 0.3]), np.linspace(-3, 3, 6001)[:, None]
    expected = ((responses - codes) ** 2 / 2 + 0.1 * abs(codes)).min(0).mean()
    assert sparsity(as_tensor(responses)).item() == pytest.approx(expected, rel=1e-4)


def test_contrastive_loss_leaves_out_each_sample_s_pair_with_itself():
    # Each row meets its partner at cosine 1, and two others at cosine 0.
    loss = contrastive_loss(torch.eye(2), 3 * torch.eye(2), temperature=0.5)
    assert loss.item() == pytest.approx(-np.log(np.e**2 / (np.e**2 + 2)), rel=1e-5)


def test_an_epoch_sees_every_row_once_with_its_partner():
    network, seen = Transform(np.ones(1), np.ones((1, 1))), []

    def loss(rows, doubled):
        assert torch.equal(2 * rows, doubled)
        assert len(rows) <= 4
        seen.extend(rows.tolist())
        return network.weight.sum()

    Trainer(network, 0.1, 4, np.random.default_rng(0), "cpu").epoch(loss, [torch.arange(10), 2 * torch.arange(10)])
    assert sorted(seen) == list(range(10))
    assert network.weight.item() == pytest.approx(1 - 3 * 0.1)  # Adam's steps under a constant gradient
