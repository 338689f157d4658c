"""The words of a text, which is far cheaper to find than its variables. Strings, keys and comments have words too."""

from collections.abc import Iterable, Iterator

_BLANKED = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_$" else ord(" ") for byte in range(256))


def spaced(text: bytes) -> bytes:
    """With a blank for each byte that is in no word, and one before and after."""
    return b" " + text.translate(_BLANKED) + b" "


def words_in(text: bytes) -> Iterable[str]:
    """Each once, in order."""
    return dict.fromkeys(text.translate(_BLANKED).decode(errors="replace").split())


def places_of(word: bytes, spaced_text: bytes) -> Iterator[int]:
    """The offsets of a word in the text that was `spaced`."""
    at, padded = -1, b" " + word + b" "
    while (at := spaced_text.find(padded, at + 1)) >= 0:
        yield at
