"""The worker's side: answering the window's requests until it goes away."""

import re
import traceback
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Event

from forensic_l1.errors import InputError, message_of
from forensic_l1.parallel import die_with

_REWORDINGS = {
    r"Choose one by its name \(--speaker\).*": "Listen and choose in the Voices step.",
    r" \(--(channel|track)\)": " above the waveform",
    r" \(--speaker\)": " in the Voices step",
    r" \(--reference\)": " under References",
    r"\(forensic-l1 model install\)": "(Tools > Install a model)",
    r" \(--[a-z][^)]*\)|, or [^,.]* with --force": "",
}


class Cancelled(BaseException):
    """Not an `Exception`, so that nothing on the way mistakes it for a failure to handle."""


def in_window_words(error: Exception) -> str:
    """Errors name the command line's options, which the window has as controls."""
    message = message_of(error)
    for option, control in _REWORDINGS.items():
        message = re.sub(option, control, message)
    return message


def serve(connection: Connection, cancel: Event, window_id: int) -> None:
    die_with(window_id)
    # The analysis loads while the analyst is still choosing a file.
    import_module("forensic_l1.gui.worker.views")

    def progress(stage: str, share: float) -> None:
        if cancel.is_set():
            raise Cancelled
        connection.send(("progress", (stage, float(share))))

    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        for task, arguments, options in iter(connection.recv, None):
            try:
                reply = ("done", task(progress, *arguments, **options))
            except Cancelled:
                reply = ("cancelled", None)
            except (InputError, OSError) as error:
                reply = ("failed", in_window_words(error))
            except Exception as error:
                traceback.print_exc()
                reply = (
                    "failed",
                    f"Something unexpected went wrong ({error!r}). Your case is saved. Please report this.",
                )
            connection.send(reply)
