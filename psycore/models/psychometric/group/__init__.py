"""The group: one curve for all observers, the two-stage alternative, and the plain test beside them."""
