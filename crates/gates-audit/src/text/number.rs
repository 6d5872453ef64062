//! Numbers as people and tools write them, and when two of them agree.

/// What a number measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    None,
    Percent,
    Bytes,
    Seconds,
    PerSecond,
    /// A factor, as in "3x faster".
    Times,
}

/// How a claim relates to the true value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bound {
    Exact,
    About,
    AtLeast,
    AtMost,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number {
    /// The value as written, before `scale`.
    written: f64,
    /// The worth of its last digit.
    step: f64,
    /// Base units to one written unit: 1,000 for kB.
    scale: f64,
    pub(crate) unit: Unit,
}

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";

/// How far off "about" may be.
const ABOUT: f64 = 0.1;

impl Number {
    pub(crate) fn count(count: u64) -> Self {
        Self { written: count as f64, step: 1.0, scale: 1.0, unit: Unit::None }
    }

    /// Reads "1,204" or "91.7", but not "1.2.3" or "007".
    pub(crate) fn from_digits(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let plain = text.bytes().all(|byte| byte.is_ascii_digit() || b",._".contains(&byte));
        if !plain || text.len() > 24 || (whole.len() > 1 && whole.starts_with('0')) {
            return None;
        }
        let written = text.replace([',', '_'], "").parse().ok()?;
        Some(Self { written, step: 0.1_f64.powi(fraction.len() as i32), ..Self::count(0) })
    }

    /// Reads "twelve" or "forty-two".
    pub(crate) fn from_word(text: &str) -> Option<Self> {
        let find = |list: &str, word: &str| {
            list.split_ascii_whitespace().position(|name| name.eq_ignore_ascii_case(word))
        };
        let tens = |word| find(TENS, word).map(|index| 20 + 10 * index);
        let count = match text.split_once(['-', ' ']) {
            Some((first, second)) => tens(first)? + find(SMALL, second).filter(|&n| n < 10)?,
            None => find(SMALL, text).or_else(|| tens(text))?,
        };
        Some(Self::count(count as u64))
    }

    /// Applies a unit or a multiplier. `None` if `name` is neither, or the number has a unit.
    pub(crate) fn with_unit(self, name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        let (unit, scale) = match lower.as_str() {
            "hundred" => (Unit::None, 1e2),
            "k" | "thousand" => (Unit::None, 1e3),
            "m" if name == "M" => (Unit::None, 1e6),
            "million" => (Unit::None, 1e6),
            "billion" => (Unit::None, 1e9),
            "%" | "percent" | "pct" => (Unit::Percent, 1.0),
            "b" | "byte" | "bytes" => (Unit::Bytes, 1.0),
            "kb" | "kilobytes" => (Unit::Bytes, 1e3),
            "mb" | "megabytes" => (Unit::Bytes, 1e6),
            "gb" | "gigabytes" => (Unit::Bytes, 1e9),
            "kib" => (Unit::Bytes, 1024.0),
            "mib" => (Unit::Bytes, 1_048_576.0),
            "gib" => (Unit::Bytes, 1_073_741_824.0),
            "ns" | "nanoseconds" => (Unit::Seconds, 1e-9),
            "us" | "µs" | "μs" | "microseconds" => (Unit::Seconds, 1e-6),
            "ms" | "milliseconds" => (Unit::Seconds, 1e-3),
            "s" | "sec" | "secs" | "second" | "seconds" => (Unit::Seconds, 1.0),
            "min" | "mins" | "minute" | "minutes" => (Unit::Seconds, 60.0),
            "h" | "hour" | "hours" => (Unit::Seconds, 3600.0),
            "x" | "×" => (Unit::Times, 1.0),
            "rps" | "qps" => (Unit::PerSecond, 1.0),
            rate if rate.ends_with("/s") || rate.ends_with("/sec") => (Unit::PerSecond, 1.0),
            _ => return None,
        };
        (self.unit == Unit::None).then_some(Self { scale: self.scale * scale, unit, ..self })
    }

    pub(crate) fn value(self) -> f64 {
        self.written * self.scale
    }

    /// The value, if it is a plain count written in full.
    pub(crate) fn as_count(self) -> Option<u64> {
        (self.unit == Unit::None && self.step >= 1.0 && self.scale <= 1.0)
            .then_some(self.written as u64)
    }

    pub(crate) fn same_unit(self, other: Self) -> bool {
        self.unit == other.unit && self.scale.total_cmp(&other.scale).is_eq()
    }

    /// Whether this claim is a fair way to state `measured`.
    pub(crate) fn agrees(self, bound: Bound, measured: Self) -> bool {
        let (claimed, truth) = (self.value(), measured.value());
        match bound {
            Bound::AtLeast => truth >= claimed,
            Bound::AtMost => truth <= claimed,
            Bound::About if (claimed - truth).abs() <= ABOUT * truth => true,
            Bound::Exact | Bound::About => {
                // People write kB for 1,024 bytes, and 91% for a printed 0.91.
                let actuals = match (self.unit, measured.unit) {
                    (Unit::Bytes, _) => [(self, measured), (self.binary(), measured.binary())],
                    (Unit::Percent, Unit::None) => {
                        [(self, measured), (self, Self { scale: 100.0, ..measured })]
                    }
                    _ => [(self, measured); 2],
                };
                actuals.into_iter().any(|(claim, measured)| claim.rounds(measured))
            }
        }
    }

    /// Whether this may be `measured` rounded without saying so, as 1,200 is for 1,204.
    pub(crate) fn is_round_figure_for(self, measured: Self) -> bool {
        let worth = [1e6, 1e5, 1e4, 1e3, 1e2].into_iter().find(|worth| self.written % worth == 0.0);
        let gap = (self.value() - measured.value()).abs();
        self.unit != Unit::Percent
            && worth.is_some_and(|worth| gap <= worth * self.scale / 2.0)
            && gap <= measured.value() * ABOUT / 2.0
    }

    /// Whether this could be a slip for `measured`: a stale, doubled or transposed figure.
    pub(crate) fn resembles(self, measured: Self) -> bool {
        let (claimed, truth) = (self.value(), measured.value());
        let digits = |value: f64| {
            let mut digits = format!("{value:.0}").into_bytes();
            digits.sort_unstable();
            digits
        };
        (0.6 * truth..=2.0 * truth).contains(&claimed)
            || self.unit == Unit::Percent
            || self.unit == Unit::None
                && ((claimed - truth).abs() <= 3.0 || digits(claimed) == digits(truth))
    }

    /// Whether rounding, or dropping digits, turns one into the other.
    fn rounds(self, measured: Self) -> bool {
        let (own_step, their_step) = (self.step * self.scale, measured.step * measured.scale);
        let shortfall = measured.value() - self.value();
        if their_step > own_step {
            return shortfall.abs() <= their_step * 0.500_001;
        }
        (-0.500_001 * own_step..0.999 * own_step).contains(&shortfall)
    }

    fn binary(self) -> Self {
        let power = (self.scale as u64).max(1).ilog10() / 3;
        Self { scale: 1024_f64.powi(power as i32), ..self }
    }
}
