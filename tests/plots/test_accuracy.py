import numpy as np
import pytest

from hsiclust.assess.evaluate import evaluate
from hsiclust.labels import open_labels


def test_panels_share_the_references_colours_and_mark_the_errors():
    truth = open_labels([[1, 1, 2, 2, 0, 1]], class_map={1: "Reed"}).assign_attrs(colours={1: (9, 8, 7), 2: (1, 2, 3)})
    figure = evaluate([[5, 5, 5, 4, 4, 0]], truth, match=True).plot()
    reference, mapped, errors = (axes.images[0].get_array()[0, :, 1].tolist() for axes in figure.axes)
    assert (reference, mapped) == ([8, 8, 2, 2, 0, 8], [8, 8, 8, 2, 2, 0])
    right, wrong, skipped = (round(255 * key.get_facecolor()[1]) for key in figure.axes[2].get_legend().get_patches())
    assert errors == [right, right, wrong, right, 0, skipped]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["Reed", "Class 2"]
    assert figure.get_suptitle().startswith("OA 0.750")


def test_lone_points_in_a_large_scene_still_show():
    truth = np.zeros((1500, 2100), np.uint8)
    truth[701, 1001], truth[1499, 2099] = 1, 2
    figure = evaluate(np.ones_like(truth), truth, match=False).plot()
    assert figure.axes[0].collections[0].get_offsets().tolist() == [[333.5, 233.5], [699.5, 499.5]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 400), (400, 1)])
def test_any_shape_and_class_count_makes_a_notebook_picture(shape):
    labels = np.arange(1, np.prod(shape) + 1).reshape(shape)
    assert evaluate(labels, labels)._repr_png_().startswith(b"\x89PNG")
