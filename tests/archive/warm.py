"""What each run would spend its first seconds on. The process that the runs are forked from does it once."""

import importlib

from PIL import Image

from rsmap.outputs.markup import _environment

for module in ("open_clip", "pytest", "rsmap.archive.workshop", "rsmap.cli.batch", "scipy.ndimage", "numpy.ma"):
    importlib.import_module(module)
for template in _environment().list_templates():
    _environment().get_template(template)
Image.init()
