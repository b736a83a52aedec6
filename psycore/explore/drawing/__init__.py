"""How the numbers of each view are drawn. Nothing here summarises."""
