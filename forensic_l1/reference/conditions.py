"""The conditions that a reference is validated in, and the choice of the one that matches a case."""

from typing import Literal

from pydantic import BaseModel

from forensic_l1.errors import NoResult
from forensic_l1.measure.acoustics.quality import Quality
from forensic_l1.measure.phones import PhoneSource

Length = Literal["whole", "half", "quarter"]

CHANNELS = ("clean", "telephone", "noisy", "call")
NARROW_CHANNELS = ("telephone", "call")
NOISY_CHANNELS = ("noisy", "call")
PHONES: tuple[PhoneSource, ...] = ("textgrid", "aligned", "none")
LENGTHS: tuple[Length, ...] = ("whole", "half", "quarter")
MIN_BANDWIDTH_HZ = 3000
MAX_CLIPPED_PCT = 5.0
ENOUGH = 0.8
"""A case matches a condition once it has this share of the condition's typical number of tokens."""

_CHANNEL_TEXT = {
    "clean": "full bandwidth, no added noise",
    "telephone": "telephone band and codec, no added noise",
    "noisy": "full bandwidth, noise 10 dB below the speech",
    "call": "telephone band and codec, noise 10 dB below the speech",
}
_PHONES_TEXT = {"textgrid": "phones from a TextGrid", "aligned": "phones from the built-in aligner", "none": "no text"}


def band_of(channel: str) -> str:
    return "narrow" if channel in NARROW_CHANNELS else "wide"


class Condition(BaseModel, frozen=True):
    channel: str
    phones: PhoneSource
    same_words: bool
    length: Length
    tokens: float = 0
    """The reference speakers' median."""
    speech_s: float = 0

    @property
    def key(self) -> str:
        return f"{self.channel}-{self.phones}-{'same' if self.same_words else 'other'}-{self.length}"

    def describe(self) -> str:
        words = "the reference's own text" if self.same_words else "words that the models were not trained on"
        return (
            f"{_CHANNEL_TEXT[self.channel]}; {_PHONES_TEXT[self.phones]}; {words}; about {self.speech_s:.0f} s of "
            "speech"
        )


def conditions_for(channel: str, phones: PhoneSource, *, shared_text: bool) -> list[Condition]:
    same = [Condition(channel=channel, phones=phones, same_words=True, length="whole")]
    other = [Condition(channel=channel, phones=phones, same_words=False, length=length) for length in LENGTHS]
    return same * (shared_text and phones != "none") + other


def match_channel(quality: Quality, least_snr_db: dict[str, float]) -> str:
    """The best channel among the keys of `least_snr_db` that is no better than the recording."""
    if quality.bandwidth_hz < MIN_BANDWIDTH_HZ:
        raise NoResult(
            f"The speech reaches only {quality.bandwidth_hz:.0f} Hz, which is less than a telephone call and was "
            "never validated. A copy nearer to the original recording would help."
        )
    if quality.clipped_pct > MAX_CLIPPED_PCT:
        raise NoResult(
            f"About {quality.clipped_pct:.0f}% of the speech is clipped, and at most {MAX_CLIPPED_PCT:.0f}% is "
            "accepted. Choosing the undistorted stretches, or an earlier copy, would help."
        )
    usable = [
        each for each in CHANNELS if each in least_snr_db and (band_of(each) == "narrow" or not quality.narrowband)
    ]
    if not usable:
        raise NoResult(
            "The recording has telephone bandwidth, and this reference was not validated for that. A reference "
            "built with the telephone channel would help."
        )
    # Wideband speech is brought to the telephone band only if no wideband channel was validated for its noise.
    for channel in sorted(usable, key=lambda each: band_of(each) == "narrow"):
        if quality.snr_db >= least_snr_db[channel]:
            return channel
    raise NoResult(
        f"The speech stands only {quality.snr_db:.0f} dB above the noise, and nothing below "
        f"{min(least_snr_db[each] for each in usable):.0f} dB was validated. Choosing quieter stretches would help."
    )
