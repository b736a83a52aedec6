"""One folder for each model, and the registry that lists them."""
