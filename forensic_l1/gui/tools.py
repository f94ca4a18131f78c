"""Commands that need no open case: keys, signing, verifying, the laboratory and the models."""

from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QWidget

from forensic_l1.evidence.verbal import load_scale, scale_files
from forensic_l1.gui import dialogs
from forensic_l1.gui.dialogs import Field
from forensic_l1.gui.session import Session
from forensic_l1.gui.worker.tasks import tools
from forensic_l1.report.laboratory import load_laboratory, read_logo, save_laboratory


class Tools(QObject):
    laboratory_changed = Signal()
    signed = Signal()

    def __init__(self, window: QWidget, session: Session, settings: QSettings) -> None:
        super().__init__(window)
        self.window, self.session, self.worker = window, session, session.worker
        self._settings = settings

    def create_key(self) -> None:
        fields = (Field("Your name"), Field("Passphrase", kind="secret"), Field("Passphrase again", kind="secret"))
        answers = dialogs.ask(
            self.window, "Create a signing key", "The key is encrypted. A lost passphrase cannot be recovered.", *fields
        )
        if answers and answers[1] != answers[2]:
            self.session.problem.emit("The two passphrases differ, so no key was made. Try again.")
        elif answers and (
            path := dialogs.pick_new(self.window, "Save the key", Path.home() / "signing-key.p12", "Keys (*.p12)")
        ):
            self._settings.setValue("key", str(path))
            self.worker.ask(tools.create_key, path, answers[0], answers[1]).then(self.session.notice.emit)

    def sign(self, folder: Path | None = None) -> None:
        fields = (
            Field("Exported report", str(folder or ""), "folder"),
            Field("Key file (.p12)", str(self._settings.value("key", "")), "file"),
            Field("Passphrase", kind="secret"),
            Field("Timestamp server (optional)", required=False),
        )
        explanation = "Use your laboratory's key, or make one with Tools > Create a signing key."
        if answers := dialogs.ask(self.window, "Sign a report", explanation, *fields, accept="Sign"):
            self._settings.setValue("key", answers[1])
            request = self.worker.ask(tools.sign, Path(answers[0]), Path(answers[1]), answers[2], answers[3].strip())
            request.then(self._signed)

    def _signed(self, message: str) -> None:
        self.session.notice.emit(message)
        self.signed.emit()

    def verify(self) -> None:
        fields = (
            Field("Report folder or file", kind="folder"),
            Field("Trusted certificate (.pem)", kind="file", required=False),
        )
        explanation = "Get the signer's certificate from them by another route than the report."
        if answers := dialogs.ask(self.window, "Verify a report", explanation, *fields, accept="Verify"):
            trust = [Path(answers[1])] if answers[1] else []
            self.worker.ask(tools.verify, Path(answers[0]), trust).then(self._verified)

    def _verified(self, verdict: tuple[bool, list[str]]) -> None:
        (self.session.notice if verdict[0] else self.session.problem).emit("\n".join(verdict[1]))

    def disclose(self, folder: Path | None) -> None:
        explanation = (
            "The archive holds the exported report, the case, its tokens, corrections, log and validation scores."
        )
        answers = dialogs.ask(self.window, "Disclosure", explanation, Field("Include the audio", kind="tick"))
        if (
            answers
            and folder
            and (
                path := dialogs.pick_new(
                    self.window, "Save the archive", folder.with_name("disclosure.zip"), "Archives (*.zip)"
                )
            )
        ):
            request = self.worker.ask(tools.disclose, folder, path, audio=bool(answers[0]), force=path.exists())
            request.then(self.session.notice.emit)

    def laboratory(self) -> None:
        settings = load_laboratory()
        fields = (
            Field("Name", settings.name, required=False),
            Field("New logo", kind="file", required=False),
            Field("Declaration", settings.declaration, "text", required=False),
            Field("New verbal scale", kind="file", required=False),
        )
        explanation = (
            "These appear in every report. New cases use the scale "
            f"'{(settings.scale or load_scale('default')).name}'; to change it, type {' or '.join(scale_files())}, "
            "or choose a scale file."
        )
        if answers := dialogs.ask(self.window, "Laboratory", explanation, *fields, accept="Save"):
            name, logo, declaration, scale = answers
            changes = {
                "logo": read_logo(Path(logo)) if logo else settings.logo,
                "scale": load_scale(scale) if scale else settings.scale,
            }
            save_laboratory(settings.model_copy(update=changes | {"name": name, "declaration": declaration}))
            self.laboratory_changed.emit()

    def install_model(self) -> None:
        if folder := dialogs.pick_folder(self.window, "Choose a folder that holds a model's files"):
            self.worker.ask(tools.install_models, folder).then(self.session.notice.emit)
