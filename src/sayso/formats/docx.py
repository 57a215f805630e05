"""A Word document's headings, lists, tables and notes, as Markdown."""

import io
import zipfile

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.formats import html

# Word wraps an encrypted document in the container of its old format.
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_PICTURES = "word/media/"
_MARKUP = (".xml", ".rels")


def to_markdown(content: bytes) -> str:
    import mammoth  # type: ignore[import-untyped]

    if content.startswith(_OLD_CONTAINER):
        raise InvalidInput("is encrypted, or in Word's old format. Save a plain DOCX copy")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            has_pictures = any(name.startswith(_PICTURES) for name in archive.namelist())
            markup = _markup_of(archive)
        page = mammoth.convert_to_html(
            markup,
            style_map="p[style-name='Title'] => h1:fresh",
            convert_image=mammoth.images.img_element(lambda image: {}),
        ).value
    except InvalidInput:
        raise
    except Exception as error:  # A broken file can fail anywhere in the parser.
        raise InvalidInput(f"is damaged, or is not a DOCX ({error!s:.100})") from error
    text, _ = html.to_markdown(page)
    if not text.strip() and has_pictures:
        raise InvalidInput("has pictures and no text: it may be scanned. Run it through OCR first")
    return text


def _markup_of(archive: zipfile.ZipFile) -> io.BytesIO:
    """Return a copy with only the XML, so that the parser can reach nothing that is unmeasured."""
    parts = [each for each in archive.infolist() if each.filename.lower().endswith(_MARKUP)]
    if sum(part.file_size for part in parts) > limits.FILE_BYTES:
        raise InvalidInput(
            f"is too large: over {limits.FILE_BYTES // limits.MIB} MiB when unpacked. Split it"
        )
    # Word writes no other, and zipfile would unpack another whole before it looked at the size.
    if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
        raise InvalidInput("is damaged, or is not a DOCX (it has an unusual compression)")
    with zipfile.ZipFile(markup := io.BytesIO(), "w") as copy:
        for name, part in {each.filename: each for each in parts}.items():
            with archive.open(part) as packed:
                copy.writestr(name, packed.read(part.file_size))
    html.check_tags(markup.getvalue())
    return markup
