"""The usual names of the columns that matter, whatever their case or punctuation."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache


def _names(words: str, endings: str = "") -> frozenset[str]:
    return frozenset(word + ending for word in words.split() for ending in endings.split() or [""])


_DEEDS = "operation event activity action command"
_PEOPLE = "visitor customer account member person student employee developer player actor client"

# A process log's case passes between people, so its `user` column must not split it.
CASES = _names("caseconceptname case caseid casename casenumber trace")

# For each role, groups of names from the surest down. Names in one group fit equally.
USUAL_NAMES: dict[str, tuple[frozenset[str], ...]] = {
    "operation": (
        _names("conceptname"),
        _names(_DEEDS, "name"),
        _names(_DEEDS),
        _names(_DEEDS, "type") | _names("op cmd useraction"),
        _names("page pagename pagepath screen screenname path pathname csuristem"),
        _names("url pageurl"),
    ),
    "session": (
        _names("caseconceptname"),
        _names("sessionid sessionkey sessionuuid"),
        _names("session sessionnumber sessionno sessionnum usersession gasessionid"),
        CASES,
        _names("visit visitid traceid sequenceid sessid sid"),
    ),
    "user": (
        _names("userid userids useruuid userkey"),
        _names("user uid distinctid userpseudoid"),
        _names("username userfullname"),
        _names(_PEOPLE, "id"),
        _names(_PEOPLE) - {"client"} | _names("anonymousid"),
        _names("deviceid useremail email") | _names(_PEOPLE, "email"),
        _names("performed", "by"),
        _names("cip"),  # A W3C log's client address.
    ),
    "time": (
        _names("timetimestamp"),
        _names(_DEEDS, "time timestamp datetime ts"),
        _names("timestamp datetime ts occurredat") | _names("timestamp ts time", "utc ms us ns unix"),
        _names("time epoch epochms unixtime unixtimestamp"),
        _names("completetimestamp completetime"),
        _names("createdat created timecreated creationtime loggedat logtime clienttime clienttimestamp"),
        _names("starttime starttimestamp startedat"),
        _names("endtime endtimestamp servertime receivedat"),
        _names("creationdate createddate datecreated createdon timegenerated"),
        _names("date eventdate day"),
    ),
}
DEEDS = USUAL_NAMES["operation"][:4]  # Without `page` and `url`, which a paged reply has too.
DATES = USUAL_NAMES["time"][-1]
# A column that holds a whole session in each row.
LISTS = _names("operations events activities actions commands sequence ops steps pages")
# Or a column for each of its steps.
STEP = rf"(step|op|page|{_DEEDS.replace(' ', '|')})\d+"
NUMBERED = r"\D*\d+"
LIFECYCLE = "lifecycletransition"


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Event Name`, `event_name` and `eventName` are one name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def best_fits(groups: Sequence[frozenset[str]], columns: Sequence[str]) -> list[str]:
    """The columns with the surest name, as it stands or, less surely, without its trimmings."""
    for key in (plain, _last_part, _unwrapped):
        for names in groups:
            if fits := [column for column in columns if key(column) in names]:
                return fits
    return []


def _last_part(column: str) -> str:
    return plain(column.rpartition(".")[2])


def _unwrapped(column: str) -> str:
    """Without a zone, as in `Time (UTC)`, or MongoDB's type, as in `userId.$oid`."""
    zone = r"(utc|gmt) ?([+-][\d:]+)?|local|[ecmp][sd]?t|cest|cet|s"
    return plain(re.sub(rf"(?i)\.\$(oid|numberLong)$|[(\[]({zone})[)\]]$", "", column))


def find(name: str, columns: Sequence[str]) -> list[str]:
    """The columns that a user or a vendor may mean by this name."""
    if name in columns:
        return [name]
    return [column for column in columns if plain(name) and plain(column) == plain(name)]


_ROLE_OF = {name: role for role, groups in USUAL_NAMES.items() for group in groups for name in group}
_ROLE_OF |= dict.fromkeys(LISTS, "operation")


def roles_named(cells: Iterable[str]) -> set[str]:
    return {_ROLE_OF[name] for name in map(plain, cells) if name in _ROLE_OF}
