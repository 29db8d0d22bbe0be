"""Writes the .meta file that Unity needs beside each file and folder of a package: write_meta.py PACKAGE.

A GUID is a hash of the path, so scenes that name a script still find it in the next release.
"""

import hashlib
import sys
from pathlib import Path

# By a plugin's folder: the operating system, as the editor names it, and the player that it goes into.
PLATFORMS = {"Linux": ("Linux", "Linux64"), "Windows": ("Windows", "Win64")}
PLUGIN = """PluginImporter:
  serializedVersion: 2
  isPreloaded: 0
  isOverridable: 0
  platformData:
  - first:
      Any:
    second:
      enabled: 0
      settings: {{}}
  - first:
      Editor: Editor
    second:
      enabled: 1
      settings:
        CPU: x86_64
        DefaultValueInitialized: true
        OS: {}
  - first:
      Standalone: {}
    second:
      enabled: 1
      settings:
        CPU: x86_64
"""
IMPORTERS = {".cs": "MonoImporter", ".asmdef": "AssemblyDefinitionImporter", ".json": "PackageManifestImporter",
             ".md": "TextScriptImporter"}


def importer_of(package: Path, path: Path) -> str:
    if (package / path).is_dir():
        return "folderAsset: yes\nDefaultImporter:\n  externalObjects: {}\n"
    if path.parts[0] == "Plugins":
        return PLUGIN.format(*PLATFORMS[path.parts[1]])
    return f"{IMPORTERS[path.suffix]}:\n  externalObjects: {{}}\n"


def write_meta(package: Path) -> None:
    for path in [found.relative_to(package) for found in package.rglob("*")]:
        if path.suffix != ".meta" and not path.parts[0].endswith("~"):
            guid = hashlib.sha256(f"com.troupe.client/{path}".encode()).hexdigest()[:32]
            (package / f"{path}.meta").write_text(f"fileFormatVersion: 2\nguid: {guid}\n{importer_of(package, path)}")


if __name__ == "__main__":
    write_meta(Path(sys.argv[1]))
