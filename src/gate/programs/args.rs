//! Sorts a program's words into options and operands.

#[derive(Debug)]
pub struct Flag<'a> {
    /// With its dashes. One letter of a cluster has only the letter.
    name: &'a str,
    value: Option<&'a str>,
    /// The next word, which is the value if this option takes one that nobody listed.
    next: Option<&'a str>,
}

#[derive(Debug, Default)]
pub struct Args<'a> {
    pub flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a str>,
    /// For each operand: its place among the words, and the unlisted option right before it.
    pub origins: Vec<(usize, Option<&'a str>)>,
    /// How many operands came before `--`.
    pub dashes: Option<usize>,
}

fn listed(names: &str, name: &str) -> bool {
    let is = |entry: &str| entry == name || entry.strip_prefix('-') == Some(name) && !name.starts_with('-');
    names.split_ascii_whitespace().any(is)
}

impl<'a> Flag<'a> {
    /// `pattern` has its dashes.
    pub fn is(&self, pattern: &str) -> bool {
        let pattern = if self.name.starts_with('-') {
            pattern
        } else {
            pattern.get(1..).filter(|rest| rest.len() == 1).unwrap_or("")
        };
        crate::gate::wildcard::matches(pattern, self.name)
    }

    pub fn name(&self) -> &'a str {
        self.name
    }

    pub fn attached(&self) -> Option<&'a str> {
        self.value
    }

    pub fn likely_value(&self) -> Option<&'a str> {
        self.value.or(self.next)
    }
}

impl<'a> Args<'a> {
    /// `valued` lists the options that take a value.
    pub fn parse(words: &'a [String], valued: &str) -> Self {
        Self::parse_until(words, valued, usize::MAX)
    }

    /// Stops at operand number `most`: what follows belongs to another program.
    pub fn parse_until(words: &'a [String], valued: &str, most: usize) -> Self {
        let (mut args, mut at, mut after) = (Self::default(), 0, None);
        while let Some(word) = words.get(at).filter(|_| args.operands.len() < most) {
            at += 1;
            if args.dashes.is_some() || !word.starts_with('-') || word == "-" {
                args.operands.push(word);
                args.origins.push((at - 1, after.take()));
            } else if word == "--" {
                (args.dashes, after) = (Some(args.operands.len()), None);
            } else {
                let took_next = args.option(word, words.get(at).map(String::as_str), valued);
                at += usize::from(took_next);
                after = args.flags.last().filter(|flag| flag.value.is_none()).map(|_| word.as_str());
            }
        }
        args
    }

    /// Whether the next word was taken as a value.
    fn option(&mut self, word: &'a str, next: Option<&'a str>, valued: &str) -> bool {
        let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let takes = listed(valued, name);
        let is_whole = word.starts_with("--") || takes && (name.len() > 2 || attached.is_none());
        self.flags.push(Flag { name, value: attached.or(takes.then(|| next.unwrap_or_default())), next });
        if is_whole || word.len() == 2 {
            return takes && attached.is_none();
        }
        // One dash and several letters may be a cluster as well as one long option.
        for (at, letter) in
            word.char_indices().skip(1).take(16).take_while(|(_, c)| c.is_ascii_alphanumeric())
        {
            let (name, rest) = word[at..].split_at(letter.len_utf8());
            if listed(valued, name) {
                self.flags.push(Flag {
                    name,
                    value: if rest.is_empty() { next } else { Some(rest) },
                    next: None,
                });
                return rest.is_empty();
            }
            self.flags.push(Flag { name, value: attached.filter(|_| rest.starts_with('=')), next: None });
        }
        false
    }

    /// `names` is a space-separated list.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| listed(names, flag.name))
    }

    pub fn values<'s>(&'s self, names: &'s str) -> impl Iterator<Item = &'a str> + 's {
        self.flags.iter().filter(move |flag| listed(names, flag.name)).filter_map(Flag::likely_value)
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    /// Whether the program is only asked to explain or rehearse.
    pub fn only_shows(&self) -> bool {
        let rehearses = "--dry-run --dryrun --dry_run -dry-run --dry --what-if --whatif --noop --no-op --pretend --simulate";
        let is_on = |flag: &Flag<'_>| !matches!(flag.value, Some("false" | "none" | "0" | "no"));
        self.has("--help -help")
            || self.operands.first() == Some(&"help")
            || self.flags.iter().any(|flag| flag.name == "-h" && flag.likely_value().is_none())
            || self.flags.iter().any(|flag| listed(rehearses, flag.name) && is_on(flag))
    }
}
