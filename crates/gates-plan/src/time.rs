//! ISO 8601 times, as the wave file and the log hold them.

use std::time::SystemTime;

const DAY: i64 = 86_400_000;

/// Milliseconds since 1970.
pub(crate) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}

/// `2026-01-31T09:05:00.000Z`.
pub(crate) fn format(millis: i64) -> String {
    let (days, rest) = (millis.div_euclid(DAY), millis.rem_euclid(DAY));
    let estimate = 1970 + days * 400 / 146_097;
    let year = (estimate - 2..=estimate + 1).rfind(|&year| day_number(year, 1, 1) <= days);
    let year = year.unwrap_or(estimate);
    let month = (1..=12).rfind(|&month| day_number(year, month, 1) <= days).unwrap_or(1);
    let day = days - day_number(year, month, 1) + 1;
    let (hour, minute, second) = (rest / 3_600_000, rest / 60_000 % 60, rest / 1000 % 60);
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{:03}Z", rest % 1000)
}

/// Reads a date and time with an optional fraction and zone.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let (date, rest) = text.split_once('T')?;
    let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let [year, month, day] = numbers(date, '-', [9999, 12, 31])?;
    let [hour, minute, second] = numbers(clock, ':', [23, 59, 60])?;
    let [millis] = numbers(&format!("{fraction:0<3.3}"), ':', [999])?;
    let ahead = match zone {
        "" | "Z" => 0,
        _ => {
            let [hours, minutes] = numbers(&zone[1..], ':', [23, 59])?;
            (hours * 60 + minutes) * if zone.starts_with('-') { -1 } else { 1 }
        }
    };
    let seconds = (hour * 60 + minute - ahead) * 60 + second;
    (month > 0 && day > 0).then(|| day_number(year, month, day) * DAY + seconds * 1000 + millis)
}

fn numbers<const N: usize>(text: &str, separator: char, most: [i64; N]) -> Option<[i64; N]> {
    let parts = text.split(separator).map(|part| part.parse::<u16>().ok().map(i64::from));
    let parts: [i64; N] = parts.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    parts.iter().zip(most).all(|(&part, most)| part <= most).then_some(parts)
}

/// Days since 1970. Years are counted from March, which puts the leap day last.
fn day_number(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (153 * month + 2) / 5 + day - 719_469
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_times() {
        assert_eq!(format(0), "1970-01-01T00:00:00.000Z");
        assert_eq!(format(1_709_251_199_999), "2024-02-29T23:59:59.999Z");
        assert_eq!(parse("2024-03-01T01:29:59.9999+01:30"), Some(1_709_251_199_999));
        for bad in ["", "yesterday", "2024-13-01T00:00:00Z", "2024-01-00T00:00:00Z", "1T1é"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn every_day_reads_back() {
        for millis in (0..50_000).map(|day| day * DAY + day) {
            assert_eq!(parse(&format(millis)), Some(millis));
        }
    }
}
