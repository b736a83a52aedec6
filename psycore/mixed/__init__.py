"""Mixed models of every family: the engine, and inference from its fits."""
