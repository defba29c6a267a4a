//! Text with holes. What the gate cannot know is one reserved character inside an ordinary string, so
//! it survives joining, quoting and being parsed again as a script.

use std::path::Path;

/// Text that only running the command would reveal.
pub const UNKNOWN: &str = "\u{fdd0}";
/// Unknown text that came from the network.
pub const FETCHED: &str = "\u{fdd1}";
/// Opens a number that names nothing on disk: a process ID, a date, the random part of a temp name.
pub const FRESH: &str = "90817263";
pub const HOLES: [char; 2] = ['\u{fdd0}', '\u{fdd1}'];

pub fn is_known(text: &str) -> bool {
    text.is_ascii() || !text.contains(HOLES)
}

/// What a program may print after it has read `input`.
pub fn derived_from(input: &str) -> &'static str {
    if input.contains(FETCHED) { FETCHED } else { UNKNOWN }
}

/// Bytes that are not UTF-8 become holes, so that the name still matches its file.
pub fn from_path(path: &Path) -> String {
    path.to_str().map_or_else(|| path.to_string_lossy().replace('\u{fffd}', UNKNOWN), String::from)
}

pub fn display(text: &str) -> String {
    if is_known(text) { text.into() } else { text.replace(HOLES, "…") }
}

/// For a person or a policy, to whom a made-up number is as unknown as a hole.
pub fn spell(text: &str) -> String {
    let text = display(text);
    let mut pieces = text.split(FRESH);
    let first = pieces.next().unwrap_or_default().to_string();
    pieces.fold(first, |spelled, rest| spelled + "…" + rest.trim_start_matches(|c: char| c.is_ascii_digit()))
}

pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// Decodes backslash escapes, as `$'...'`, `printf` and most languages' strings do.
pub fn unescape(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        decoded.push_str(before);
        let mut chars = after.chars();
        let (digits, radix, most) = match chars.next() {
            Some('x') => (chars.as_str(), 16, 2),
            Some('u') => (chars.as_str(), 16, 4),
            Some('0'..='7') => (after, 8, 3),
            _ => ("", 8, 0),
        };
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        if let Some(c) = u32::from_str_radix(&digits[..length], radix).ok().and_then(char::from_u32) {
            decoded.push(c);
            rest = &digits[length..];
            continue;
        }
        match after.chars().next() {
            Some('n') => decoded.push('\n'),
            Some('t') => decoded.push('\t'),
            Some('r') => decoded.push('\r'),
            Some(c @ ('\\' | '\'' | '"' | '`')) => decoded.push(c),
            other => decoded.extend(std::iter::once('\\').chain(other)),
        }
        rest = chars.as_str();
    }
    decoded + rest
}
