"""The band selectors. Each is a module of its method's name, with a function `choose(Request) -> Choice`."""

METHODS = ("dtlk", "dctl-ssc", "ssc", "opbs", "ward", "uniform")
