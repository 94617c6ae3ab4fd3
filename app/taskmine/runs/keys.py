"""What makes a pattern the same in another run."""

import hashlib
import json
from collections.abc import Sequence


def pattern_key(operations: Sequence[str], *, ordered: bool) -> str:
    """Names and ratings hang on this, so it must never change."""
    return digest_of(["sequence", *operations] if ordered else ["set", *sorted(operations)])


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
