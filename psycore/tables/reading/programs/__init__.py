"""Layouts and formats that one program alone writes, a module each."""
