"""All that a file says about its picture, parsed, and moved between formats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from xml.etree.ElementTree import ParseError

from likewise.errors import Loss
from likewise.image.metadata import exif, iptc
from likewise.image.metadata.ifd import Directory
from likewise.image.metadata.iptc import Dataset, Resource
from likewise.image.metadata.xmp import Xmp, new_property

Blocks = Mapping[str, bytes]
"""Metadata as it was read, since that of most inputs is never needed.

The names are "exif", "xmp", "xmp extension", "iptc", "photoshop", "png color", `TEXT` and a
keyword for each text, and `ATTACHED` and a name for each further picture or clip in the file.
"""
TEXT, ATTACHED = "text ", "attached "

# By the IPTC Photo Metadata Standard: a dataset of record 2, its XMP property and kind of array.
_XMP_OF_IPTC = {
    5: ("dc:title", "Alt"),
    15: ("photoshop:Category", ""),
    20: ("photoshop:SupplementalCategories", "Bag"),
    25: ("dc:subject", "Bag"),
    40: ("photoshop:Instructions", ""),
    55: ("photoshop:DateCreated", ""),
    80: ("dc:creator", "Seq"),
    85: ("photoshop:AuthorsPosition", ""),
    90: ("photoshop:City", ""),
    92: ("Iptc4xmpCore:Location", ""),
    95: ("photoshop:State", ""),
    100: ("Iptc4xmpCore:CountryCode", ""),
    101: ("photoshop:Country", ""),
    103: ("photoshop:TransmissionReference", ""),
    105: ("photoshop:Headline", ""),
    110: ("photoshop:Credit", ""),
    115: ("photoshop:Source", ""),
    116: ("dc:rights", "Alt"),
    118: ("xmpRights:Owner", "Bag"),
    120: ("dc:description", "Alt"),
    122: ("photoshop:CaptionWriter", ""),
}
_DATE_CREATED, _BOOKKEEPING = 55, (0, 10, 60, 62, 63, 65, 70)  # versions, urgency, times of day
XMP_OF_TEXT = {
    "title": ("dc:title", "Alt"),
    "author": ("dc:creator", "Seq"),
    "description": ("dc:description", "Alt"),
    "copyright": ("dc:rights", "Alt"),
    "creation time": ("dc:date", "Seq"),
    "software": ("xmp:CreatorTool", ""),
    "disclaimer": ("xmpRights:UsageTerms", "Alt"),
    "source": ("dc:source", ""),
    "comment": ("exif:UserComment", "Alt"),
}


@dataclass(frozen=True)
class Description:
    exif: Directory = field(default_factory=dict)
    xmp: Xmp = field(default_factory=Xmp)
    iptc: Sequence[Dataset] = ()
    resources: Mapping[int, Resource] = field(default_factory=dict)
    """Photoshop's, besides IPTC."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """A PNG's, by keyword. A JPEG's comment is one too."""

    @classmethod
    def parse(cls, blocks: Blocks, losses: list[Loss]) -> Self:
        packets = [blocks[name] for name in ("xmp", "xmp extension") if name in blocks]
        while True:  # a broken extension need not cost the packet that holds the rights
            try:
                xmp = Xmp.parse(packets)
                break
            except ParseError:
                packets.pop()
                losses.append(Loss("its input has damaged XMP, which is left out"))
        datasets = blocks.get("iptc", b"")
        resources = iptc.parse_resources(datasets) | iptc.parse_resources(
            blocks.get("photoshop", b"")
        )
        wrapped = resources.pop(iptc.IPTC_RESOURCE, Resource(b"", b""))
        return cls(
            exif.descriptions(exif.reader(blocks.get("exif", b""))),
            xmp,
            iptc.parse(datasets) or iptc.parse(wrapped.data),
            resources,
            {
                name.removeprefix(TEXT): block.decode(errors="replace")
                for name, block in blocks.items()
                if name.startswith(TEXT)
            },
        )

    def iptc_as_xmp(self, losses: list[Loss]) -> Self:
        """For a format that has no place for IPTC."""
        found: dict[tuple[str, str], list[str]] = {}
        for dataset in self.iptc:
            if dataset.record == 2 and dataset.number in _XMP_OF_IPTC:
                text = dataset.text
                if dataset.number == _DATE_CREATED:
                    text = f"{text[:4]}-{text[4:6]}-{text[6:8]}".replace("-00", "")
                found.setdefault(_XMP_OF_IPTC[dataset.number], []).append(text)
        if any(d.record == 2 and d.number not in (*_XMP_OF_IPTC, *_BOOKKEEPING) for d in self.iptc):
            losses.append(Loss("some IPTC fields have no place in it; JPEG or TIFF keeps them"))
        return replace(self._with_xmp(found), iptc=())

    def texts_as_xmp(self, but: str = "") -> Self:
        """For a format that has no place for texts, or only for one."""
        texts = {key.lower(): text for key, text in self.texts.items()}
        found = {
            XMP_OF_TEXT[key]: [texts[key]] for key in texts if key in XMP_OF_TEXT.keys() - {but}
        }
        return replace(self._with_xmp(found), texts={but: texts[but]} if but in texts else {})

    def _with_xmp(self, found: Mapping[tuple[str, str], Sequence[str]]) -> Self:
        present = {element.tag for element in self.xmp.properties}
        more = [new_property(name, texts, array) for (name, array), texts in found.items()]
        properties = [*self.xmp.properties, *(p for p in more if p.tag not in present)]
        return replace(self, xmp=replace(self.xmp, properties=properties))
