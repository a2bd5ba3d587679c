"""Copying the plugin into a QGIS profile."""

import configparser
import json
import re
import shutil
import sys
from pathlib import Path

from platformdirs import user_data_path

PLUGIN = "rsmap_qgis"


def default_profile() -> Path:
    """The folder of the profile that QGIS 3 starts with."""
    profiles = user_data_path("QGIS", appauthor=False, roaming=True) / "QGIS3" / "profiles"
    chosen = configparser.ConfigParser(interpolation=None)
    chosen.read(profiles / "profiles.ini", "utf-8")
    return profiles / chosen.get("core", "defaultProfile", fallback="default")


def install_plugin(profile: Path) -> Path:
    """Copy the plugin, point it at this Python, and switch it on. Returns the plugin's folder."""
    target = profile / "python" / "plugins" / PLUGIN
    source = Path(__file__).with_name("plugin")
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    # -P: QGIS's working folder must not lend its modules to rsmap.
    (target / "command.json").write_text(json.dumps([sys.executable, "-P", "-m", "rsmap"]))
    settings = profile / ("qgis.org" if sys.platform == "darwin" else "QGIS") / "QGIS3.ini"
    settings.parent.mkdir(exist_ok=True)
    with settings.open("a+b") as file:  # appending cannot harm the user's settings, and Qt merges repeated sections
        file.seek(0)
        if re.findall(rf"(?m)^{PLUGIN}=(\w+)".encode(), file.read())[-1:] != [b"true"]:
            file.write(f"\n[PythonPlugins]\n{PLUGIN}=true\n".encode())
    return target
