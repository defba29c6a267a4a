//! Shell-style wildcards: `*`, `?`, `[a-z]` and a backslash that quotes. `*` also crosses `/`.

pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern, text);
    // Only the last star ever needs to take more, so there is no recursion.
    let mut retry: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            if rest.is_empty() {
                return true;
            }
            (pattern, retry) = (rest, Some((rest, text)));
            continue;
        }
        let mut chars = text.chars();
        match chars.next().map(|c| step(pattern, c)) {
            None => return pattern.is_empty(),
            Some(Some(rest)) => (pattern, text) = (rest, chars.as_str()),
            Some(None) => {
                let Some((after_star, from)) = retry else { return false };
                let mut from = from.chars();
                from.next();
                (pattern, text) = (after_star, from.as_str());
                retry = Some((pattern, text));
            }
        }
    }
}

/// The rest of the pattern, if its first element accepts `c`.
fn step(pattern: &str, c: char) -> Option<&str> {
    let mut chars = pattern.chars();
    let accepted = match chars.next()? {
        '?' => true,
        '\\' => chars.next().unwrap_or('\\') == c,
        '[' => match class(chars.as_str(), c) {
            Some((accepted, rest)) => return accepted.then_some(rest),
            None => c == '[',
        },
        literal => literal == c,
    };
    accepted.then_some(chars.as_str())
}

fn class(body: &str, c: char) -> Option<(bool, &str)> {
    let (negated, body) = body.strip_prefix(['!', '^']).map_or((false, body), |rest| (true, rest));
    if body.starts_with("[:") {
        // Named classes are taken to accept anything, which can only widen a match.
        return Some((true, body.split_once(":]]")?.1));
    }
    let (end, _) = body.char_indices().skip(1).take(128).find(|&(_, c)| c == ']')?;
    let members: Vec<char> = body[..end].chars().collect();
    let in_range = members.windows(3).any(|w| w[1] == '-' && (w[0]..=w[2]).contains(&c));
    Some(((in_range || members.contains(&c)) != negated, &body[end + 1..]))
}

/// Whether any of the space-separated patterns matches.
pub fn any(patterns: &str, text: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| matches(pattern, text))
}

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?']) || text.find('[').is_some_and(|at| text[at..].contains(']'))
}

/// A pattern that matches exactly `text`.
pub fn quote(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for c in text.chars() {
        if matches!(c, '*' | '?' | '[' | '\\') {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

pub fn unquote(pattern: &str) -> String {
    let mut chars = pattern.chars();
    std::iter::from_fn(|| chars.next().map(|c| if c == '\\' { chars.next().unwrap_or(c) } else { c }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_shell() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut draw = |pieces: &[&str]| -> String {
            (0..random.usize(1..6)).map(|_| *random.choice(pieces).unwrap()).collect()
        };
        let pairs: Vec<_> = (0..600)
            .map(|_| {
                (
                    draw(&["a", "b", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "\\*"]),
                    draw(&["a", "b", "c", "*"]),
                )
            })
            .collect();
        let script: String = pairs
            .iter()
            .map(|(p, t)| format!("case '{t}' in {p}) printf 1;; *) printf 0;; esac\n"))
            .collect();
        let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(output.len(), pairs.len());
        for ((pattern, text), answer) in pairs.iter().zip(output) {
            assert_eq!(matches(pattern, text), answer == b'1', "{pattern} on {text}");
            assert!(matches(&quote(pattern), pattern));
            assert_eq!(&unquote(&quote(pattern)), pattern);
        }
    }
}
