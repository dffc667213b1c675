"""`python -m nlprepro` is `repro`, for launchers such as `torchrun -m`."""

from .cli.main import main

if __name__ == "__main__":
    main()
