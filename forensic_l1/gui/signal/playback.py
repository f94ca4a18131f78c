"""Playing a stretch of sound. With no audio device, it says so and nothing else is affected."""

from PySide6.QtCore import QBuffer, QByteArray, QIODevice, QObject, Signal

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.storage import Array

try:
    from PySide6.QtMultimedia import QAudioFormat, QAudioSink, QMediaDevices

    _HAS_MULTIMEDIA = True
except ImportError:
    _HAS_MULTIMEDIA = False

MAX_SECONDS = 600


class Player(QObject):
    started = Signal(float, float)
    silent = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._sink: QAudioSink | None = None
        self._buffer = QBuffer(self)

    def play(self, samples: Array, start_s: float, end_s: float) -> None:
        self.stop()
        start_s = max(0, start_s)
        self.started.emit(start_s, end_s)
        if not _HAS_MULTIMEDIA or (device := QMediaDevices.defaultAudioOutput()).isNull():
            self.silent.emit()
            return
        form = QAudioFormat()
        form.setSampleRate(RATE_HZ)
        form.setChannelCount(1)
        form.setSampleFormat(QAudioFormat.SampleFormat.Int16)
        piece = samples[int(start_s * RATE_HZ) : int(min(end_s, start_s + MAX_SECONDS) * RATE_HZ)]
        self._buffer.setData(QByteArray(piece.tobytes()))
        self._buffer.open(QIODevice.OpenModeFlag.ReadOnly)
        self._sink = QAudioSink(device, form)
        self._sink.start(self._buffer)

    def stop(self) -> None:
        if self._sink is not None:
            self._sink.stop()
            self._sink = None
        self._buffer.close()
