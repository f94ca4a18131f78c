"""The failures that users see as a message, never as a traceback."""


class InputError(Exception):
    """Bad input or usage. The message names the file, the cause and the remedy."""


class ChoiceNeeded(InputError):
    """A recording holds several speakers or channels, and the analyst has not picked one."""


class NoResult(Exception):
    """The material supports no likelihood ratio. The message says why, and what would help."""
