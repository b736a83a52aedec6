"""The sidebar of each model page: from widgets to a specification, and back when one is reopened."""
