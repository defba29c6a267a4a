//! Looks a call up in the list of those that matter, under the name that its module gives it.

use std::collections::HashMap;

use super::tokens::Token;

pub const CALLS: &str = include_str!("../../../../manifests/gate/names/calls.txt");

#[derive(Default)]
pub struct Imports<'t> {
    /// The listed modules from which the code may have taken bare names.
    pub modules: Vec<&'t str>,
    /// From `original as other`: the original of each other name.
    pub renamed: HashMap<&'t str, &'t str>,
}

fn listed_kind(owner: &str, name: &str) -> Option<&'static str> {
    let is_listed =
        |entry: &str| entry.split_once('.').map_or(entry == name, |listed| listed == (owner, name));
    let mut lines =
        CALLS.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    lines.find(|(_, entries)| entries.split(' ').any(is_listed)).map(|(kind, _)| kind)
}

impl<'t> Imports<'t> {
    pub fn of(tokens: &'t [Token<'t>]) -> Self {
        let mut imports = Self::default();
        for window in tokens.windows(3) {
            let module = match window {
                [Token::Name("from"), Token::Name(module), Token::Name("import")] => module,
                [Token::Name("require"), Token::Sign('('), Token::Text { text, .. }]
                | [_, Token::Name("from"), Token::Text { text, .. }] => text.trim_start_matches("node:"),
                [Token::Name(original), Token::Name("as"), Token::Name(other)] => {
                    imports.renamed.insert(other, original);
                    continue;
                }
                _ => continue,
            };
            if matches!(module, "os" | "shutil" | "subprocess" | "child_process" | "fs")
                && !imports.modules.contains(&module)
            {
                imports.modules.push(module);
            }
        }
        imports
    }

    pub fn kind_of(&self, owner: &str, name: &str) -> Option<&'static str> {
        let mut modules = self.modules.iter().filter(|_| owner.is_empty());
        modules.find_map(|module| listed_kind(module, name)).or_else(|| listed_kind(owner, name))
    }
}
