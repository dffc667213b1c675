"""Print constraints.txt: each library that pyproject.toml names, at its installed version."""

import re
import tomllib
from importlib.metadata import version
from itertools import chain
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())
named = chain(project["project"]["dependencies"], *project["dependency-groups"].values())
print("# The versions that are tested. `make constraints` writes this file.")
for name in sorted(re.split(r"[^\w-]", requirement)[0] for requirement in named):
    print(f"{name}=={version(name).split('+')[0]}")
