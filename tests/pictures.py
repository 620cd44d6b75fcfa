"""Whether two pictures show the same, allowing for another processor's rounding or fonts."""

import io
import re
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

_NUMBER = re.compile(r"-?\d+\.?\d*")
_GEOMETRY = ("d", "points", "x", "y", "cx", "cy", "width", "height")
_SLACK = 3  # In a chart's own units, about 1% of its width.
_BLOCK = 8  # Pixels


def with_text(png, text):
    """Return a screenshot that carries its page's text, by which it is then compared."""
    info, result = PngInfo(), io.BytesIO()
    info.add_text("Description", text)
    Image.open(io.BytesIO(png)).save(result, "png", pnginfo=info)
    return result.getvalue()


def show_the_same(old, new):
    return _same_chart(old, new) if new.startswith(b"<svg") else _same_image(old, new)


def _same_chart(old, new):
    """They have the same elements and words, and each element's coordinates are spread alike."""
    old, new = (list(ElementTree.fromstring(chart).iter()) for chart in (old, new))
    return [(e.tag, e.text) for e in old] == [(e.tag, e.text) for e in new] and all(
        np.abs(_deciles(a, name) - _deciles(b, name)).max() <= _SLACK
        for a, b in zip(old, new, strict=True)
        for name in _GEOMETRY
    )


def _deciles(element, attribute):
    numbers = [float(number) for number in _NUMBER.findall(element.get(attribute, ""))]
    return np.quantile(numbers or [0], np.linspace(0, 1, 11))


def _same_image(old, new):
    old, new = (Image.open(io.BytesIO(image)) for image in (old, new))
    if "Description" in new.info:
        return old.info.get("Description") == new.info["Description"]
    a, b = (np.asarray(image.convert("RGB").reduce(_BLOCK)) / 255 for image in (old, new))
    return a.shape == b.shape and np.mean(np.abs(a - b).max(axis=2) > 0.1) < 0.005
