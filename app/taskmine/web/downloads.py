"""Files for the browser to save."""

from urllib.parse import quote

from fastapi import Response


def download(content: bytes | str, filename: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(filename, safe='')}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})
