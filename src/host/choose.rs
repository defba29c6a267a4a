//! Which release to take when none is named.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use semver::Version;

use super::packument::Release;

pub struct Rules<'a> {
    pub now: Timestamp,
    pub min_age: Duration,
    /// Only something newer than this is of interest.
    pub above: Option<&'a Version>,
    pub rolled_back: &'a BTreeSet<Version>,
}

pub struct Choice {
    pub version: Option<Version>,
    /// Why the newest release was passed over, if it was.
    pub held_back: Option<String>,
}

/// `releases` are newest first.
pub fn choose(releases: &[Release], rules: &Rules<'_>) -> Choice {
    let mut held_back = None;
    for release in releases.iter().take_while(|release| Some(&release.version) > rules.above) {
        match obstacle(release, rules) {
            None => return Choice { version: Some(release.version.clone()), held_back },
            Some(why) => held_back = held_back.or(Some(format!("{} is held back{why}", release.version))),
        }
    }
    Choice { version: None, held_back }
}

fn obstacle(release: &Release, rules: &Rules<'_>) -> Option<String> {
    if rules.rolled_back.contains(&release.version) {
        return Some(", because it was rolled back; name it to take it again".into());
    }
    if rules.min_age.is_zero() {
        return None;
    }
    let Some(published) = release.published else {
        return Some(", because the registry does not say when it was published".into());
    };
    let (ripe, age) = (published.checked_add(rules.min_age).unwrap_or(Timestamp::MAX), rules.min_age);
    (ripe > rules.now)
        .then(|| format!(" until {ripe:.0}, by the minimum age of {}", humantime::format_duration(age)))
}
