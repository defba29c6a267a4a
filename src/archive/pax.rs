//! Extended headers. The `tar` crate skips a malformed record; here it refuses the archive.

use super::Flaw;

/// What extended headers say about the member that follows them.
#[derive(Debug, Default, PartialEq)]
pub struct Extension {
    pub path: Option<Vec<u8>>,
    pub size: Option<u64>,
    pub sparse: bool,
}

/// Each record is `LENGTH KEY=VALUE\n`, where the length counts the whole record.
pub fn parse(mut body: &[u8]) -> Result<Extension, Flaw> {
    let mut extension = Extension::default();
    while !body.is_empty() {
        let (key, value, rest) = next_record(body).ok_or(Flaw::Record)?;
        match key {
            b"path" => extension.path = Some(value.into()),
            b"size" => extension.size = Some(decimal(value).ok_or(Flaw::Record)?),
            _ => extension.sparse |= key.starts_with(b"GNU.sparse."),
        }
        body = rest;
    }
    Ok(extension)
}

fn next_record(body: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let space = body.iter().position(|&byte| byte == b' ')?;
    let (record, rest) = body.split_at_checked(decimal(&body[..space])?.try_into().ok()?)?;
    let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
    let equals = pair.iter().position(|&byte| byte == b'=')?;
    Some((&pair[..equals], &pair[equals + 1..], rest))
}

fn decimal(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok().filter(|text| !text.starts_with('+'))?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(key: &str, value: &[u8]) -> Vec<u8> {
        let bare = key.len() + value.len() + 3;
        let length = (1..5).map(|digits| bare + digits).find(|n| n.to_string().len() + bare == *n).unwrap();
        [format!("{length} {key}=").as_bytes(), value, b"\n"].concat()
    }

    #[test]
    fn any_value_round_trips_and_a_cut_record_is_refused() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let path: Vec<u8> =
                (0..random.usize(..120)).map(|_| *random.choice(b"a= \n9\0").unwrap()).collect();
            let last = record("path", &path);
            let body = [record("comment", &path), last.clone()].concat();
            assert_eq!(parse(&body).unwrap().path, Some(path));
            assert!(parse(&body[..body.len() - random.usize(1..last.len())]).is_err());
        }
    }

    #[test]
    fn malformed_records_are_refused() {
        for body in
            ["0 a=b\n", "1 ", "x a=b\n", "5 ab\n", "6 a=bc", "10 size=x\n", "99999999999999999999 a=b\n"]
        {
            assert!(parse(body.as_bytes()).is_err(), "{body:?}");
        }
    }
}
