"""Planning a study: power and the smallest detectable effect, from a pilot of any model or from stated numbers."""
