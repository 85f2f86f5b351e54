"""Build the zip that QGIS installs from "Plugins > Install from ZIP": python plugins/qgis/build_zip.py FOLDER."""

import argparse
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

PLUGIN = Path(__file__).resolve().with_name("hsiclust_qgis")
ROOT = PLUGIN.parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the QGIS plugin's zip.")
    parser.add_argument("folder", type=Path, help="where to write hsiclust_qgis.zip")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{PLUGIN.name}.zip"
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        for file in [*sorted(PLUGIN.glob("*.*")), ROOT / "LICENSE", ROOT / "hsiclust" / "choices.py"]:
            archive.write(file, f"{PLUGIN.name}/{file.name}")
    print(target)


if __name__ == "__main__":
    main()
