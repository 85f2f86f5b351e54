"""The band selectors. Each of `SELECTION_METHODS` is a module here, with a function `choose(Request) -> Choice`."""
