"""The XML of XDF's headers, which is also how LSL describes a stream."""

import math
import re
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

from monitor.contract.streams import StreamInfo
from monitor.errors import MonitorError
from monitor.xdf.format import DTYPES, MAX_CHANNELS, MAX_HEADER_BYTES, STRING

MAX_META_DEPTH = 8
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")


def parse_header(id: int, xml: str) -> StreamInfo:
    root = _parse(xml)
    name = _text(root, "name")
    try:
        count = int(_text(root, "channel_count"))
        rate_hz = float(_text(root, "nominal_srate").replace(",", ".") or 0)
    except ValueError:
        raise MonitorError(f'The header of "{name}" lacks its channel count or rate.') from None
    if not 0 < count <= MAX_CHANNELS:
        raise MonitorError(f'"{name}" claims {count} channels; the limit is {MAX_CHANNELS}.')
    format = _text(root, "channel_format").lower()
    if format not in (*DTYPES, STRING):
        raise MonitorError(f'"{name}" has the unknown channel format "{format[:20]}".')
    channels = (root.findall("desc/channels/*") or root.findall("desc/channel"))[:count]
    undescribed = ("",) * (count - len(channels))
    return StreamInfo(
        id=id,
        name=name,
        type=_text(root, "type"),
        labels=tuple(_text(c, "label") or _text(c, "name") for c in channels) + undescribed,
        units=tuple(_text(c, "unit") or _text(c, "units") for c in channels) + undescribed,
        rate_hz=rate_hz if math.isfinite(rate_hz) and rate_hz > 0 else 0.0,
        format=format,
        source_id=_text(root, "source_id"),
        host=_text(root, "hostname"),
        meta=dict(leaf for desc in root.findall("desc") for leaf in _leaves(desc)),
        xml=xml,
    )


def parse_fields(xml: str) -> dict[str, str]:
    """The text leaves of a file header, by path."""
    return dict(_leaves(_parse(xml)))


def header_xml(info: StreamInfo) -> str:
    root = _tree(
        {
            "name": info.name,
            "type": info.type,
            "channel_count": str(len(info.labels)),
            "nominal_srate": repr(float(info.rate_hz)),
            "channel_format": info.format,
            "source_id": info.source_id,
            "hostname": info.host,
            **{f"desc/{path}": text for path, text in info.meta.items()},
        }
    )
    channels = _branch(root, "desc/channels")
    for label, unit in zip(info.labels, info.units, strict=True):
        channel = SubElement(channels, "channel")
        SubElement(channel, "label").text = label
        SubElement(channel, "unit").text = unit
    return _document(root)


def fields_xml(fields: Mapping[str, str]) -> str:
    return _document(_tree(fields))


def _parse(xml: str) -> Element:
    if len(xml) > MAX_HEADER_BYTES:
        raise MonitorError(f"A header is larger than the limit of {MAX_HEADER_BYTES} bytes.")
    if "<!DOCTYPE" in xml:
        raise MonitorError("A header defines XML entities, which LSL never does.")
    try:
        # Home-made recorders do not escape the names they are given.
        return fromstring(_BARE_AMPERSAND.sub("&amp;", _NOT_XML.sub("", xml)).strip())
    except ParseError as error:
        raise MonitorError(f"A header is not valid XML: {error}.") from None


def _text(parent: Element, tag: str) -> str:
    return (parent.findtext(tag) or "").strip()


def _leaves(parent: Element, prefix: str = "") -> Iterator[tuple[str, str]]:
    for child in parent:
        if not prefix and child.tag in ("channels", "channel"):
            continue
        if len(child) == 0:
            yield prefix + child.tag, (child.text or "").strip()
        elif prefix.count("/") < MAX_META_DEPTH:
            yield from _leaves(child, f"{prefix}{child.tag}/")


def _branch(root: Element, path: str) -> Element:
    for tag in path.split("/"):
        found = root.find(tag)
        root = SubElement(root, tag) if found is None else found
    return root


def _tree(fields: Mapping[str, str]) -> Element:
    root = Element("info")
    for path, text in fields.items():
        _branch(root, path).text = text
    return root


def _document(root: Element) -> str:
    return '<?xml version="1.0"?>' + _NOT_XML.sub("", tostring(root, encoding="unicode"))
