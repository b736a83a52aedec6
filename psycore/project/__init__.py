"""Projects that keep themselves, saved analyses, and certificates that a stranger can check."""
