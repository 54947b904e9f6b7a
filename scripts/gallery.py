"""Draw the gallery from the configs on its page: gallery.py [STYLE].

With one of matplotlib's styles, such as dark_background, the figures stay in runs/gallery/STYLE.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib

ROOT = Path(__file__).parents[1]
FIGURES = {
    "global": ["global"],
    "model": ["constraints"],
    "data": ["P5p", "influence"],
    "beside": ["profiles"],
}


def main(style: str = "") -> None:
    folder = ROOT / "runs" / "gallery"
    target = folder / style if style else ROOT / "docs" / "figures"
    for path in (folder, target):
        path.mkdir(parents=True, exist_ok=True)
    settings = Path(matplotlib.get_data_path(), "stylelib", f"{style}.mplstyle")
    (folder / "matplotlibrc").write_bytes(settings.read_bytes() if style else b"")
    page = (ROOT / "docs" / "guide" / "gallery.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```yaml\n# (\w+)\.yaml\n(.*?)```", page, re.DOTALL):
        (folder / f"{name}.yaml").write_text(text, encoding="utf-8")
        subprocess.run([sys.executable, "-m", "bfit", "run", f"{name}.yaml"], cwd=folder, check=True)
        for figure in FIGURES[name]:
            shutil.copy(folder / "runs" / name / f"{figure}.png", target)


if __name__ == "__main__":
    main(*sys.argv[1:])
