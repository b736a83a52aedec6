"""What each view computes. Nothing here draws."""
