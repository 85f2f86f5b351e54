import subprocess
import sys

import numpy as np

from hsiclust.core.conv.groups import express_groups


def test_each_group_is_expressed_by_its_own_samples_of_the_same_kind():
    random = np.random.default_rng(0)
    kinds = np.array([random.permutation(np.arange(18) % 3) for _ in range(4)])
    patterns = random.normal(size=(4, 3, 16, 16)).cumsum(-1)
    images = patterns[np.arange(4)[:, None], kinds] + random.normal(0, 0.05, (4, 18, 16, 16))
    learned = express_groups(images, random)
    links = abs(learned.term.dense())
    assert links.shape == (4, 18, 18)
    assert links[kinds[:, :, None] != kinds[:, None, :]].sum() < 0.05 * links.sum()
    assert (np.diff(learned.objective) < 0).all()


def test_imports_neither_scikit_learn_nor_the_compiler():
    script = (
        "import sys, numpy; from hsiclust.core.conv.groups import express_groups;"
        "random = numpy.random.default_rng(0); express_groups(random.random((2, 4, 4, 4)), random, rounds=1);"
        "assert not {'sklearn', 'torch._dynamo'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
