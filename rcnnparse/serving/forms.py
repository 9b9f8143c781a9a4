"""A request's parameters, from its query and its body.

Starlette's own form reader takes the raw UTF-8 that `curl --data` sends, and any byte that is not
UTF-8, for Latin-1, which would give wrong words and no error.
"""

from typing import Any
from urllib.parse import unquote_to_bytes

from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from rcnnparse.errors import InputError
from rcnnparse.sentence import excerpt
from rcnnparse.serving.query import PARAMETERS

_URL_ENCODED, _MULTIPART = b"application/x-www-form-urlencoded", b"multipart/form-data"


def parameters_of(query: bytes, content_type: str, body: bytes) -> dict[str, str]:
    found: dict[str, str] = {}

    def add(raw_name: bytes | None, value: bytes) -> None:
        name = (raw_name or b"").decode(errors="replace")
        if name not in PARAMETERS:
            raise InputError(f"unknown parameter {excerpt(name)}; choose {', '.join(PARAMETERS)}")
        if name in found:
            raise InputError(f"the parameter {name!r} is given twice")
        try:
            found[name] = value.decode()
        except UnicodeDecodeError as error:
            line = 1 + value.count(b"\n", 0, error.start)
            raise InputError(f"{name}:{line}: not UTF-8 text") from None

    def add_file(file: Any) -> None:
        add(file.field_name, file.file_object.getvalue())

    kind, options = parse_options_header(content_type)
    if body and kind not in (b"", _URL_ENCODED, _MULTIPART):
        raise InputError(f"send the parameters as {_URL_ENCODED.decode()} or {_MULTIPART.decode()}")
    for encoded in (query, b"" if kind == _MULTIPART else body):
        for pair in filter(None, encoded.replace(b"+", b" ").split(b"&")):
            name, _, value = pair.partition(b"=")
            add(unquote_to_bytes(name), unquote_to_bytes(value))
    if body and kind == _MULTIPART:
        try:
            parser = FormParser(
                kind.decode(),
                on_field=lambda field: add(field.field_name, field.value or b""),
                on_file=add_file,
                boundary=options.get(b"boundary"),
                config={"MAX_MEMORY_FILE_SIZE": len(body)},  # so nothing goes to disk
            )
            parser.write(body)
            parser.finalize()
        except FormParserError as error:
            raise InputError(f"the multipart body is malformed: {error}") from None
    return found
