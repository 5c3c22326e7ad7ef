//! How long to wait before trying again.

use std::time::Duration;

/// A delay that doubles with each failure in a row.
pub struct Backoff {
    pub first: Duration,
    pub longest: Duration,
}

impl Backoff {
    /// For retries that cost little.
    pub(crate) const BRISK: Self = Self {
        first: Duration::from_millis(100),
        longest: Duration::from_secs(60),
    };

    pub fn after(&self, failures: u32) -> Duration {
        let factor = 2u32.saturating_pow(failures.saturating_sub(1));
        jittered(self.first.saturating_mul(factor).min(self.longest))
    }
}

/// Up to a fifth shorter, so that objects made together drift apart.
pub(crate) fn jittered(delay: Duration) -> Duration {
    delay.mul_f64(1.0 - fastrand::f64() / 5.0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(testkit::seeded(256))]

        #[test]
        fn it_grows_to_its_cap(failures in 1..u32::MAX, early in 1..9u32) {
            let backoff = Backoff::BRISK;
            prop_assert!(backoff.after(failures) <= backoff.longest);
            prop_assert!(backoff.after(early) < backoff.after(early + 1));
        }
    }
}
