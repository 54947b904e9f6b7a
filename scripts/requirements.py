"""Print the requirements of some extras for pip, or with --lowest all of them at their lowest versions."""

import sys
import tomllib
from pathlib import Path

content = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text(encoding="utf-8"))
project, words = content["project"], sys.argv[1:]
wanted = [line for word in words if word != "--lowest" for line in project["optional-dependencies"][word]]
if "--lowest" in words:
    wanted += content["build-system"]["requires"] + project["dependencies"]
    wanted = [line.replace(">=", "==") for line in wanted]
print(*wanted, sep="\n")
