"""A question's pictures as the one picture that a problem has. Nothing is fetched."""

import base64
import io
import math
from collections.abc import Sequence
from functools import lru_cache

from PIL import Image, ImageDraw, ImageOps

from ..courses.validation import IMAGE_URL, MAX_PICTURE_BYTES
from ._questions import CannotCarry

MOST_PICTURES = 12
MOST_PIXELS = 25_000_000
# A larger one is redrawn, so that more of them fit in a course.
KEPT_AS_IT_IS_BYTES = 64 * 1024
LONGEST_SIDE = 1000
_SHOWN_BY_BROWSERS = ("PNG", "JPEG", "GIF", "WEBP")
_LABEL_HEIGHT = 40


@lru_cache(maxsize=4)  # A description's picture comes again with each of its questions.
def as_one_picture(urls: tuple[str, ...], spot: tuple[int, int] | None) -> tuple[str, str]:
    """Its URL, and a note if it had to be changed. `spot` is ringed on the last. Raises `CannotCarry`."""
    if len(urls) == 1 and IMAGE_URL.fullmatch(urls[0]):
        return urls[0], ""
    if not all(url.startswith("data:") or IMAGE_URL.fullmatch(url) for url in urls):
        raise CannotCarry("it has a picture with no web address, which is not in the file either")
    if len(urls) > MOST_PICTURES or not all(url.startswith("data:") for url in urls):
        raise CannotCarry(f"it has several pictures, which can be joined only if embedded and {MOST_PICTURES} at most")
    try:
        contents = [base64.b64decode(url.partition(",")[2] + "==") for url in urls]
        pictures = [_opened(content) for content in contents]
        if spot:
            pictures[-1] = _ringed(pictures[-1], spot)
        if len(pictures) > 1:
            return _encoded(_joined(pictures)), "its pictures are numbered, and joined into one"
        if len(contents[0]) <= KEPT_AS_IT_IS_BYTES and pictures[0].format in _SHOWN_BY_BROWSERS:
            pictures[0].load()
            return _data_url(contents[0], str(pictures[0].format)), ""
        return _encoded(_flattened(pictures[0])), "its picture is compressed, as a still picture"
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise CannotCarry("its picture is damaged, or is not PNG, JPEG, GIF, WebP or BMP") from None


def _opened(content: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(content), formats=(*_SHOWN_BY_BROWSERS, "BMP"))
    if picture.width * picture.height > MOST_PIXELS:
        raise CannotCarry(f"its picture has more than the limit of {MOST_PIXELS:,} pixels")
    return picture


def _ringed(picture: Image.Image, spot: tuple[int, int]) -> Image.Image:
    ringed = picture.convert("RGBA")
    radius = max(12, max(ringed.size) // 50)
    ImageDraw.Draw(ringed).circle(spot, radius + 2, outline="white", width=radius // 3 + 4)
    ImageDraw.Draw(ringed).circle(spot, radius, outline="red", width=radius // 3)
    return ringed


def _flattened(picture: Image.Image) -> Image.Image:
    """Upright, no larger than a page needs, and on white."""
    upright = ImageOps.exif_transpose(picture).convert("RGBA")
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def _joined(pictures: Sequence[Image.Image]) -> Image.Image:
    """In a grid, each under its number."""
    columns = math.ceil(math.sqrt(len(pictures)))
    tiles = [_flattened(picture) for picture in pictures]
    for tile in tiles:
        tile.thumbnail((2 * LONGEST_SIDE // columns,) * 2)
    width = max(tile.width for tile in tiles) + _LABEL_HEIGHT
    height = max(tile.height for tile in tiles) + _LABEL_HEIGHT
    sheet = Image.new("RGB", (width * columns, height * math.ceil(len(tiles) / columns)), "white")
    for place, tile in enumerate(tiles):
        left, top = place % columns * width + _LABEL_HEIGHT // 2, place // columns * height
        ImageDraw.Draw(sheet).text((left, top + 4), str(place + 1), fill="black", font_size=_LABEL_HEIGHT - 10)
        sheet.paste(tile, (left, top + _LABEL_HEIGHT))
    return sheet


def _encoded(picture: Image.Image) -> str:
    content = io.BytesIO()
    picture.save(content, "WEBP", quality=75, method=2)
    if content.tell() > MAX_PICTURE_BYTES:
        return _encoded(ImageOps.scale(picture, 0.7))
    return _data_url(content.getvalue(), "WEBP")


def _data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind.lower()};base64,{base64.b64encode(content).decode()}"
