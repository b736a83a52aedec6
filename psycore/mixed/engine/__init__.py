"""The likelihood of a mixed model and its optimum, on whitened arrays with a leading batch axis."""
