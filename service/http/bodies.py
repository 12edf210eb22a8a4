"""A request's body as members and files, whether it came as JSON, as a form or as bare bytes."""

import gzip
import io
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from algorithms.core.errors import InputError, TooLargeError
from algorithms.core.validation import parse
from service.helpers.backend import Backend
from service.http.spool import IN_MEMORY_BYTES, on_disk
from service.readers import (
    Reading,
    ReadOptions,
    is_plain_text,
    load_json,
    read_data,
    read_inline,
)

_MATRICES = ("data", "embedding")
_FILE_PARTS = ("file", "labels")
_MAX_FORM_PARTS = 100
_READ_BYTES = 4 << 20


class NeedsHelperError(Exception):
    """Reading this file could crash or stall the process that tries."""


@dataclass(frozen=True)
class Body:
    content: bytes | Path
    content_type: str

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()

    @property
    def is_json(self) -> bool:
        return self.media_type == "application/json" or self.media_type.endswith("+json")

    @property
    def is_form(self) -> bool:
        return self.media_type == "multipart/form-data"

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()

    def gunzipped(self, limit: int) -> Body:
        """Of a body on disk, beside which it is written."""
        assert isinstance(self.content, Path)
        plain = self.content.with_name("gunzipped")
        with on_disk(), gzip.open(self.content) as source, plain.open("wb") as target:
            try:
                while chunk := source.read(_READ_BYTES):
                    if source.tell() > limit:
                        raise TooLargeError(
                            f"The body grows past the limit of {limit:,} bytes. Send less at once, "
                            "or raise LOWDIM_MAX_DECOMPRESSED_BYTES."
                        )
                    target.write(chunk)
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                detail = f"Content-Encoding says gzip, but the body is not whole gzip: {error}."
                raise InputError(detail) from None
        return Body(plain, self.content_type)


@dataclass
class Parts:
    members: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes | Path] = field(default_factory=dict)
    file_name: str | None = None

    def take_data(self, backend: Backend, inline: str = "data") -> Reading | None:
        """Read the matrix that came with the request, and remove the members that concern it."""
        members = self.members
        if "file" not in self.files and members.get(inline) is None:
            if self.files:
                raise InputError("The form has labels, but no part named file.", "/file")
            members.pop(inline, None)
            return None
        given = {name: members.pop(name) for name in ReadOptions.model_fields if name in members}
        options = parse(ReadOptions, given)
        if "file" not in self.files:
            data, labels, columns = (members.pop(n, None) for n in (inline, "labels", "columns"))
            return read_inline(data, labels, columns, options, backend.limits)
        if not backend.is_helper and not all(
            isinstance(each, bytes) and is_plain_text(each) for each in self.files.values()
        ):
            raise NeedsHelperError
        return read_data(self.files["file"], options, backend.limits, self.files.get("labels"))


def unpack(body: Body, backend: Backend, model: type[BaseModel]) -> Parts:
    """A form or else JSON, since curl's -d calls JSON something else unless told."""
    if body.is_form:
        return _unpack_form(body, backend, json_members(model))
    return Parts(as_object(load_json(body.read(), backend.limits)))


def unpack_dataset(body: Body, backend: Backend) -> Parts:
    if body.is_form:
        return _unpack_form(body, backend, ())
    if not body.is_json:
        return Parts(files={"file": body.content})
    document = load_json(body.read(), backend.limits)
    return Parts({"data": document} if isinstance(document, list) else as_object(document))


def as_object(document: Any) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise InputError('The body must be a JSON object, such as {"method": "pca", "data": […]}.')
    return document


@cache
def json_members(model: type[BaseModel]) -> tuple[str, ...]:
    """The members of a request that a form holds as JSON text: all but those that are text."""
    properties = model.model_json_schema()["properties"]
    return tuple(
        name
        for name, schema in properties.items()
        if not any(arm.get("type") == "string" for arm in schema.get("anyOf", [schema]))
    )


def _unpack_form(body: Body, backend: Backend, in_json: Collection[str]) -> Parts:
    parts = Parts()
    with on_disk():
        found = _form_parts(body)
    for name, content, file_name in found:
        if name in parts.members or name in parts.files:
            raise InputError(f"The form has two parts named {name}; send one.", f"/{name}")
        if name in _FILE_PARTS:
            parts.files[name] = content
            parts.file_name = file_name if name == "file" else parts.file_name
            continue
        raw = content if isinstance(content, bytes) else content.read_bytes()
        try:
            is_json = name in (*in_json, "columns") or (
                name in _MATRICES and raw.lstrip()[:1] == b"["
            )
            parts.members[name] = load_json(raw, backend.limits) if is_json else raw.decode()
        except (InputError, UnicodeDecodeError) as error:
            raise InputError(f"The form's {name} cannot be read: {error}", f"/{name}") from None
    return parts


def _form_parts(body: Body) -> list[tuple[str, bytes | Path, str | None]]:
    """Each part's name, content and file name. Large files land beside the spooled body."""
    found: list[tuple[str, bytes | Path, str | None]] = []
    ended: list[bool] = []

    def add(name: bytes | None, content: bytes | Path, file_name: bytes | None = None) -> None:
        if len(found) == _MAX_FORM_PARTS:
            raise InputError(f"The form has over {_MAX_FORM_PARTS} parts.")
        found.append((_text(name) or "", content, _text(file_name)))

    def add_file(file: Any) -> None:
        stored = file.file_object
        content = stored.getvalue() if file.in_memory else Path(file.actual_file_name.decode())
        add(file.field_name, content, file.file_name)
        opened.append(stored)

    opened: list[Any] = []
    folder = None if isinstance(body.content, bytes) else str(body.content.parent)
    try:
        parser = FormParser(
            body.media_type,
            lambda part: add(part.field_name, part.value or b""),
            add_file,
            on_end=lambda: ended.append(True),
            boundary=parse_options_header(body.content_type)[1].get(b"boundary"),
            config={
                "UPLOAD_DIR": folder,
                "UPLOAD_DELETE_TMP": False,
                "MAX_MEMORY_FILE_SIZE": IN_MEMORY_BYTES,
            },
        )
        content = body.content
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stream:
            while chunk := stream.read(_READ_BYTES):
                parser.write(chunk)
    except FormParserError as error:
        raise InputError(f"The multipart form is malformed: {error}.") from None
    finally:
        for stored in opened:
            stored.close()
    if not ended:
        raise InputError("The multipart form stops before its closing boundary; send it again.")
    return found


def _text(raw: bytes | None) -> str | None:
    return None if raw is None else raw.decode(errors="replace")
