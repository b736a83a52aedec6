"""Normal residuals and one grouping factor: the likelihood by adaptive quadrature, to a stated accuracy."""
