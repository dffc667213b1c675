PYTHON ?= python3.15
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test smoke lint dgl peers wheel-check constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e . --group dev
	touch $@

demo: install
	$(BIN)/repro textgcn

# One worker mostly waits for the real encoders to download.
test: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 3 --dist loadfile

smoke: install
	$(BIN)/python benchmarks/ --tier smoke --jobs 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYRIGHT_PYTHON_IGNORE_WARNINGS=1 $(BIN)/pyright

# DGL has no build for this Python. The core of 1.1.3 is a plain C library, so an older
# Python's wheel works; it lives in a folder of its own, which a .pth file puts on the path.
dgl: install
	test -d .venv/dgl || $(BIN)/python -m pip install --quiet --python-version 3.11 \
		--only-binary=:all: --no-deps --target .venv/dgl dgl==1.1.3
	$(BIN)/python -c "import pathlib, sys, sysconfig; \
		pathlib.Path(sysconfig.get_path('purelib'), 'dgl.pth').write_text(sys.prefix + '/dgl')"

peers: dgl
	$(BIN)/python -m pip install --quiet -c constraints.txt --group peers

wheel-check: install
	bash .ci/wheel-check

# Pin the libraries that the project names to the versions installed in .venv.
constraints:
	$(BIN)/python .ci/pins.py > constraints.txt
