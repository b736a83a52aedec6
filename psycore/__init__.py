"""Mixed models, psychometric curves and location–scale models. The public names are listed in __init__.pyi."""

import lazy_loader

from psycore.core import console

console.print_anything()  # results hold − and χ², which cp1252 lacks

# Loaded on first use, so that the command line starts without pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
