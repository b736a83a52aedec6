"""Printing tables as the docs hold them."""


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))
