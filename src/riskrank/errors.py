"""The two ways in which riskrank declines to give a number."""


class InputError(ValueError):
    """The input is refused. The message names the cause and the remedy."""


class UndefinedError(ValueError):
    """The input is sound, but the measure does not exist on it: one class only, say, or no claims."""
