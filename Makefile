PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS)
SCENE := sample_data/indian_pines.hdr

.PHONY: demo test lint dist plugin check-wheel check-lowest

demo: $(VENV)/.base
	mkdir -p demo
	$(BIN)/hsiclust info $(SCENE)
	$(BIN)/hsiclust select-bands $(SCENE) -n 20 -o demo/subset.tif --plot demo/bands.png --overwrite
	$(BIN)/hsiclust cluster $(SCENE) -k 16 -o demo/clusters.tif --plot demo/clusters.png --overwrite
	$(BIN)/hsiclust evaluate demo/clusters.tif --reference sample_data/indian_pines_labels.hdr --report demo/report.html --overwrite
	@echo "The results are in $(CURDIR)/demo: open bands.png, clusters.png and report.html."

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses 2

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dist: $(VENV)/.dev
	rm -f dist/*.whl dist/*.tar.gz
	$(BIN)/python -m build

check-wheel: dist
	PYTHON=$(PYTHON) .ci/check-install dist/*.whl

check-lowest:
	mkdir -p .venv-lowest
	sed -n 's/.*"\([a-z][a-z-]*\)>=\([0-9.]*\)".*/\1==\2/p' pyproject.toml > .venv-lowest/lowest.txt
	$(MAKE) test VENV=.venv-lowest CONSTRAINTS=.venv-lowest/lowest.txt

plugin:
	$(PYTHON) plugins/qgis/build_zip.py dist

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml $(CONSTRAINTS) | $(VENV)/pyvenv.cfg
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml $(CONSTRAINTS) | $(VENV)/pyvenv.cfg
	$(INSTALL) --editable ".[dev]"
	touch $@
