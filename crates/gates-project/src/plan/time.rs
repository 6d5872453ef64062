//! ISO 8601 times, as the wave file and the log hold them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// Milliseconds since 1970.
pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

/// `2026-01-31T09:05:00.000Z`.
pub fn format(millis: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(millis).unwrap_or_default())
}

/// Reads a date and time. One with no zone is in UTC.
pub fn parse(text: &str) -> Option<i64> {
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(in_utc).map(Timestamp::as_millisecond)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_times() {
        assert_eq!(format(0), "1970-01-01T00:00:00.000Z");
        assert_eq!(format(1_709_251_199_999), "2024-02-29T23:59:59.999Z");
        assert_eq!(parse("2024-03-01T01:29:59.9999+01:30"), Some(1_709_251_199_999));
        assert_eq!(parse("2024-02-29T23:59:59.999"), Some(1_709_251_199_999));
        for bad in ["", "yesterday", "2024-13-01T00:00:00Z", "2024-01-00T00:00:00Z", "1T1é"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }
}
