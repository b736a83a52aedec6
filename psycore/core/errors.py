"""The one error that users are meant to see."""


class InputError(ValueError):
    """The data or the choices cannot be used. The message is plain text that names the cause and the remedy."""
