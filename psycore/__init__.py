"""Mixed models, psychometric curves and location–scale models. The public names are listed in __init__.pyi."""

import lazy_loader

# Loaded on first use, so that the command line starts without pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
