from hsiclust.core.compiled import compiled


def test_a_loop_compiles_where_it_cannot_be_cached():
    names = {}
    exec("def double(value): return 2 * value", names)  # it has no file, so numba finds no folder for it
    assert compiled(names["double"])(21) == 42
