"""What a recording's bytes show and FFmpeg does not report: that it is cut short, tagged within, or several joined."""

import re
import zlib
from collections.abc import Iterator
from mmap import mmap

# Some recorders leave the stated size a block ahead of what they wrote.
_SLACK_BYTES = 4096
# A RIFF size near 2 or 4 GB marks a file that was streamed.
_STREAMED_RIFF_BYTES = 0x7F000000
_UNKNOWN_BYTES = 2**56 - 1
_HEAD_BYTES = 2**16
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MATROSKA_SEGMENT = bytes.fromhex("18538067")
_MATROSKA_CLUSTER = bytes.fromhex("1f43b675")
# What a cluster holds: a time stamp, its position, the previous size, blocks, a checksum and empty space.
_MATROSKA_IN_CLUSTER = bytes.fromhex("e7 a7 ab a3 a0 af bf ec")
_MP3_TAGS = re.compile(
    rb"ID3[\x02-\x04]\x00[\x00-\xf0][\x00-\x7f]{4}"
    rb"|APETAGEX(?:\xd0\x07|\xe8\x03)\x00\x00"
    rb"|TAG(?=[^\x01-\x1f]{94}.{31}(?:ID3|\xff[\xe2-\xfb]))",
    re.S,
)
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def is_cut_short(content: mmap) -> bool:
    """Whether the file is smaller than its own headers say."""
    if content[:4] == b"OggS":
        page = content[-_HEAD_BYTES:].rpartition(b"OggS")[2]
        return len(page) < 23 or len(page) < 23 + page[22] + sum(page[23 : 23 + page[22]])
    return len(content) + _SLACK_BYTES < _stated_bytes(content) < _UNKNOWN_BYTES


def _stated_bytes(content: mmap) -> int:
    """0 if the format does not say."""
    head = content[:_HEAD_BYTES]
    if head[:4] == b"RIFF":
        size = int.from_bytes(head[4:8], "little")
        return size if size < _STREAMED_RIFF_BYTES else 0
    if head[:4] in (b"RF64", b"BW64"):
        return int.from_bytes(head[20:28], "little")
    if head[:4] == b"riff":
        return int.from_bytes(head[16:24], "little")
    if head[:4] == b"caff":
        return _end_of_caf_chunks(content)
    if head[4:8] in (b"ftyp", b"moov", b"wide"):
        return _end_of_mp4_media(content)
    if head[:4] == b"\x1a\x45\xdf\xa3":
        return _matroska_size(head.partition(_MATROSKA_SEGMENT)[2][:8])[0]
    if head[:4] == b"\x30\x26\xb2\x75" and (properties := head.partition(_ASF_FILE_PROPERTIES)[2][:80]):
        is_broadcast = int.from_bytes(properties[72:73]) & 1
        return 0 if is_broadcast else int.from_bytes(properties[24:32], "little")
    return 0


def _end_of_caf_chunks(content: mmap) -> int:
    place = 8
    while place + 12 <= len(content) and content[place : place + 4].isalpha():
        place += 12 + int.from_bytes(content[place + 4 : place + 12])
    return place


def _end_of_mp4_media(content: mmap) -> int:
    place = end = 0
    while place + 8 <= len(content):
        size = int.from_bytes(content[place : place + 4])
        size = int.from_bytes(content[place + 8 : place + 16]) if size == 1 else size
        if size < 8:
            break
        end = place + size if content[place + 4 : place + 8] == b"mdat" else end
        place += size
    return end


def _matroska_size(field: bytes) -> tuple[int, int]:
    """A size and its own width, which its first set bit gives. All ones, for unknown, give 0 (RFC 8794)."""
    width = 9 - int.from_bytes(field[:1]).bit_length()
    all_ones = 2 ** (7 * width) - 1
    size = int.from_bytes(field[:width]) & all_ones
    return 0 if size == all_ones else size, width


def matroska_is_damaged(content: mmap) -> bool:
    """Whether a cluster follows bytes that are no element. FFmpeg skips to it without an error."""
    place = content.find(_MATROSKA_CLUSTER)
    while 0 <= place < len(content):
        is_top_level = content[place] >> 4 == 1
        if not is_top_level and content[place] not in _MATROSKA_IN_CLUSTER:
            return content.find(_MATROSKA_CLUSTER, place) >= 0
        start = place + (4 if is_top_level else 1)
        size, width = _matroska_size(content[start : start + 8])
        holds_elements = content[place:start] in (_MATROSKA_CLUSTER, _MATROSKA_SEGMENT)
        if start + width + size > len(content) and not holds_elements:
            return content.find(_MATROSKA_CLUSTER, start) >= 0
        place = start + width + (0 if holds_elements else size)
    return False


def ogg_chain_starts(content: mmap) -> list[int]:
    """Where each of the files starts that were joined into this one. FFmpeg skips a damaged page; this raises."""
    starts, was_opening = [0], True
    for place, page in _ogg_pages(content):
        if _ogg_checksum(page) != page[22:26]:
            raise ValueError("an Ogg page fails its checksum")
        is_opening = bool(page[5] & 2)
        if is_opening and not was_opening:
            starts.append(place)
        was_opening = is_opening
    return starts


def _ogg_pages(content: mmap) -> Iterator[tuple[int, bytes]]:
    place = 0
    while content[place : place + 4] == b"OggS" and place + 27 <= len(content):
        body = place + 27 + content[place + 26]
        end = body + sum(content[place + 27 : body])
        yield place, content[place:end]
        place = end
    if content.find(b"OggS", place) >= 0:
        raise ValueError("something else lies between two Ogg pages")


def _ogg_checksum(page: bytes) -> bytes:
    """Ogg's CRC is zlib's with the bits in the other order and no inversion (RFC 3533)."""
    blanked = page[:22] + bytes(4) + page[26:]
    reflected = zlib.crc32(blanked.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return reflected.to_bytes(4).translate(_REVERSED_BITS)


def mp3_without_inner_tags(content: mmap) -> bytes | None:
    """Cut out the tags that FFmpeg would decode as sound, such as a second file's cover. None if there are none."""
    pieces, reached = [], _id3_bytes(content[:10])
    for place in [match.start() for match in _MP3_TAGS.finditer(content)]:
        if place >= max(reached, 1):
            start, end = _tag_span(content[place : place + 32], place)
            pieces.append(content[reached:start])
            reached = end
    return b"".join([*pieces, content[reached:]]) if pieces else None


def _id3_bytes(header: bytes) -> int:
    if header[:3] != b"ID3" or len(header) < 10:
        return 0
    footer = 10 if header[5] & 0x10 else 0
    return 10 + sum(byte << shift for byte, shift in zip(header[6:10], (21, 14, 7, 0))) + footer


def _tag_span(header: bytes, place: int) -> tuple[int, int]:
    if header.startswith(b"APETAGEX"):
        size = int.from_bytes(header[12:16], "little")
        is_header = int.from_bytes(header[20:24], "little") & 2**29
        return (place, place + 32 + size) if is_header else (max(0, place + 32 - size), place + 32)
    return place, place + (_id3_bytes(header) or 128)


def mp3_stated_frames(content: mmap) -> int:
    """The count in the encoder's header, or 0. FFmpeg's own length is a guess for a padded or joined file."""
    start = _id3_bytes(content[:10])
    header = re.search(
        rb"(?:Xing|Info)\x00\x00\x00[\x01\x03\x05\x07\x09\x0b\x0d\x0f](.{4})", content[start : start + 4096], re.S
    )
    return int.from_bytes(header[1]) if header else 0
