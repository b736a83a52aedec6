"""Saved analyses, and certificates that a stranger can check."""
