"""Analytics vendors' exports, each a row of data. Names match whatever their case or punctuation."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from taskmine.reading.layout import Layout, Naming, Rows


class Vendor(NamedTuple):
    title: str
    marks: tuple[str, ...]  # The columns that give the export away. `a|b` is either.
    layout: Layout  # Its attributes are the ones to prefer when there are too many.
    marking_values: Rows | None = None  # Where the names alone are too common.


_SEGMENT_NON_EVENTS = ("identify", "group", "alias")

VENDORS = {
    "amplitude": Vendor(
        "Amplitude",
        ("event_type", "amplitude_id", "event_time"),
        Layout(
            operation=("event_type",),
            session=("session_id",),
            no_session="-1",
            user=("amplitude_id",),
            time=("event_time",),
            duplicate_key=("uuid",),
            attributes=("platform", "country", "os_name", "device_type", "version_name", "language"),
        ),
    ),
    "mixpanel": Vendor(
        "Mixpanel",
        ("event", "properties.distinct_id", "properties.time"),
        Layout(
            operation=("event",),
            user=("properties.distinct_id",),
            time=("properties.time",),
            duplicate_key=("properties.$insert_id", "event", "properties.distinct_id", "properties.time"),
            attributes=("properties.$browser", "properties.$os", "properties.mp_country_code"),
        ),
    ),
    "segment": Vendor(
        "Segment",
        ("type", "messageId", "anonymousId|userId", "timestamp"),
        Layout(
            operation=("event",),
            naming=Naming(
                Rows("type", ("page", "screen")), ("name", "properties.path", "context.page.path", "type")
            ),
            user=("anonymousId", "userId"),
            time=("timestamp",),
            duplicate_key=("messageId",),
            left_out=Rows("type", _SEGMENT_NON_EVENTS),
            attributes=("channel", "context.locale", "context.os.name", "context.app.version"),
        ),
        Rows("type", ("track", "page", "screen", *_SEGMENT_NON_EVENTS)),
    ),
    "posthog": Vendor(
        "PostHog",
        ("event", "distinct_id", "timestamp", "uuid|properties.$session_id|properties.$lib"),
        Layout(
            operation=("event",),
            naming=Naming(Rows("event", ("$pageview",)), ("properties.$pathname",)),
            session=("properties.$session_id", "$session_id"),
            is_session_per_user=False,  # Signing in changes distinct_id within the session.
            user=("distinct_id",),
            time=("timestamp",),
            duplicate_key=("uuid",),
            attributes=(
                "properties.$browser",
                "properties.$os",
                "properties.$device_type",
                "properties.$geoip_country_code",
            ),
        ),
    ),
    "ga4": Vendor(
        "Google Analytics 4",
        ("event_name", "user_pseudo_id", "event_timestamp"),
        Layout(
            operation=("event_name",),
            session=("event_params.ga_session_id", "ga_session_id", "session_id"),
            user=("user_pseudo_id",),
            time=("event_timestamp",),
            tie_breakers=("batch_page_id", "batch_ordering_id", "batch_event_index"),
            attributes=(
                "platform",
                "device.category",
                "device.operating_system",
                "geo.country",
                "traffic_source.medium",
            ),
        ),
    ),
    "snowplow": Vendor(
        "Snowplow",
        ("event|event_name", "domain_userid", "derived_tstamp|collector_tstamp"),
        Layout(
            operation=("event_name", "event"),
            naming=Naming(Rows("event", ("struct",)), ("se_action",)),
            session=("domain_sessionid",),
            user=("domain_userid", "user_id"),
            time=("derived_tstamp", "collector_tstamp"),
            duplicate_key=("event_id", "event_fingerprint"),
            left_out=Rows("event", ("page_ping",)),
            attributes=("app_id", "platform", "geo_country", "br_family", "os_family", "dvce_type"),
        ),
    ),
}

# Snowplow's enriched TSV has no header. The columns that are of no use here go by their position.
_SNOWPLOW_POSITIONS = {
    0: "app_id",
    1: "platform",
    3: "collector_tstamp",
    5: "event",
    6: "event_id",
    12: "user_id",
    15: "domain_userid",
    18: "geo_country",
    35: "page_urlpath",
    44: "refr_medium",
    47: "mkt_medium",
    48: "mkt_source",
    51: "mkt_campaign",
    53: "se_category",
    54: "se_action",
    55: "se_label",
    79: "br_family",
    83: "br_lang",
    98: "os_family",
    101: "dvce_type",
    123: "domain_sessionid",
    124: "derived_tstamp",
    126: "event_name",
    129: "event_fingerprint",
}
SNOWPLOW_TSV_COLUMNS = tuple(_SNOWPLOW_POSITIONS.get(index, str(index + 1)) for index in range(131))


def is_snowplow_row(cells: Sequence[str]) -> bool:
    has_width = len(cells) - len(SNOWPLOW_TSV_COLUMNS) in (0, 1)  # Some tools end each row with a separator.
    return has_width and bool(re.fullmatch(r"[-\da-fA-F]{36}", cells[6].strip()))
