//! When to try a request again. There is no total deadline: progress starts the count afresh.

use std::time::Duration;

use super::Error;
use crate::activity::{Activity, Event};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A server that asks for a longer pause is treated as unavailable.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
const RETRIES: u32 = 5;
/// A transfer under way is worth more patience than one that never began.
const RETRIES_AFTER_PROGRESS: u32 = 9;

#[derive(Default)]
pub struct Backoff {
    failures: u32,
    has_progressed: bool,
}

impl Backoff {
    pub fn progressed(&mut self) {
        *self = Self { failures: 0, has_progressed: true };
    }

    /// Pauses before the next attempt, or gives the error back if there should be none.
    pub async fn pause(&mut self, error: Error, activity: &Activity) -> Result<(), Error> {
        let asked = if let Error::Status { retry_after, .. } = &error { *retry_after } else { None };
        let retries = if self.has_progressed { RETRIES_AFTER_PROGRESS } else { RETRIES };
        if !error.is_passing() || self.failures >= retries || asked > Some(LONGEST_RETRY_AFTER) {
            return Err(error);
        }
        let pause = (FIRST_PAUSE * 2u32.pow(self.failures)).min(LONGEST_PAUSE).max(asked.unwrap_or_default());
        self.failures += 1;
        activity.tell(Event::Retrying { cause: &error.to_string(), pause });
        tokio::time::sleep(pause).await;
        Ok(())
    }
}

/// `Retry-After` is a number of seconds or a date.
pub fn retry_after(value: &str) -> Option<Duration> {
    value.trim().parse().ok().map(Duration::from_secs).or_else(|| {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        jiff::Timestamp::now().duration_until(time).try_into().ok()
    })
}
