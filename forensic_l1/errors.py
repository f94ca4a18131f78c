"""The failures that users see as a message, never as a traceback."""


class InputError(Exception):
    """Bad input or usage. The message names the file, the cause and the remedy."""


class ChoiceNeeded(InputError):
    """A recording holds several speakers or channels, and the analyst has not picked one."""


class ReferenceMissing(InputError):
    """A case names a reference that is not on this machine. Its record opens, but nothing can be computed."""


class NoResult(Exception):
    """The material supports no likelihood ratio. The message says why, and what would help."""


class Mismatch(InputError):
    """A TextGrid or transcript does not belong to its recording."""


def message_of(error: Exception) -> str:
    """An error in words for a user."""
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}. Check that the folder can be read and written, and that the disk has room."
    return str(error)
