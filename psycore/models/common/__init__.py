"""What the models share: the shape of a fit and of a registry entry, claims, and R scripts."""
