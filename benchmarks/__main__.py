"""`python benchmarks/` is `repro bench`."""

import sys

from nlprepro.cli.main import main  # pyright: ignore

if __name__ == "__main__":
    main(["bench", *sys.argv[1:]])
