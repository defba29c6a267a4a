//! `test`, `[` and `[[`. An answer is given only when it is sure; otherwise both branches are followed.

use super::{Kind, Scope, Shell, Status};
use crate::gate::limits::Result;
use crate::gate::syntax::Word;
use crate::gate::{value, wildcard};

impl Shell {
    pub(super) fn double_bracket(&mut self, words: &[Word], mut scope: Scope) -> Result<Vec<Scope>> {
        (self.read_unset, self.listed_changes) = (None, None);
        let texts = words.iter().map(|word| self.text(word, &mut scope)).collect::<Result<Vec<_>>>()?;
        let compares_pattern =
            texts.get(2).is_some_and(|right| wildcard::is_pattern(right) || right.contains('('));
        Ok(if compares_pattern { vec![scope.with(Status::Unknown)] } else { self.test(&texts, scope) })
    }

    /// Asking whether an unset variable is empty has two answers, and in one of them it is set.
    pub(super) fn test(&mut self, words: &[String], mut scope: Scope) -> Vec<Scope> {
        scope.doubts.settle(false);
        if let Some(states) = self.test_of_earlier_step(words, &scope) {
            return states;
        }
        let status = self.answer(words, &scope);
        let asks_if_empty = words.last().is_none_or(String::is_empty)
            && words.iter().all(|word| wildcard::any("! -[nz]", word) || word.is_empty());
        let mut states = vec![scope.with(status)];
        if let Some(name) = self.read_unset.take().filter(|_| asks_if_empty) {
            let mut set = states[0].clone().with(status.negated());
            self.set(&name, vec![value::FRESH.into()], &mut set);
            states.push(set);
        }
        states
    }

    /// `-s FILE` shows that what wrote the file has worked, and an empty `git status` that all is saved.
    fn test_of_earlier_step(&mut self, words: &[String], scope: &Scope) -> Option<Vec<Scope>> {
        let negated = words.first()? == "!";
        let (last, operator) = words[usize::from(negated)..].split_last()?;
        let mut sure = scope.clone();
        let holds = match operator.concat().as_str() {
            "-s" => {
                sure.doubts.lift(self.lineage_of(last, scope).needs());
                (sure.doubts != scope.doubts).then_some(true)?
            }
            operator @ ("-z" | "-n" | "") if last == value::UNKNOWN => {
                let mut saved = scope.saved.in_repository(&self.listed_changes.take()?);
                (saved.committed_tracked, saved.committed_untracked) = (true, true);
                sure.saved = saved.into();
                operator == "-z"
            }
            _ => return None,
        };
        Some(vec![scope.clone().with(Status::of(holds == negated)), sure.with(Status::of(holds != negated))])
    }

    fn answer(&mut self, words: &[String], scope: &Scope) -> Status {
        if words.len() > 4 || !words.iter().all(|word| value::is_known(word)) {
            return Status::Unknown;
        }
        match *words.iter().map(String::as_str).collect::<Vec<_>>() {
            ["!", _, ..] => self.answer(&words[1..], scope).negated(),
            [text] | ["-n", text] => Status::of(!text.is_empty()),
            ["-z", text] => Status::of(text.is_empty()),
            // What is missing now may be made by an earlier program, so only presence is sure.
            [operator @ ("-e" | "-f" | "-d"), path] => {
                match (operator, self.local_path(path, true, scope).map(|path| self.view.kind(&path))) {
                    _ if path.is_empty() => Status::Failure,
                    ("-e" | "-f", Some(Kind::File)) | ("-e" | "-d", Some(Kind::Folder)) => Status::Success,
                    _ => Status::Unknown,
                }
            }
            _ if self.read_unset.is_some() => Status::Unknown,
            [left, "=" | "==", right] => Status::of(left == right),
            [left, "!=", right] => Status::of(left != right),
            [left, operator, right] => match (left.parse::<i64>(), right.parse::<i64>(), operator) {
                (Ok(left), Ok(right), "-eq" | "-ne") => Status::of((left == right) == (operator == "-eq")),
                (Ok(left), Ok(right), "-lt" | "-ge") => Status::of((left < right) == (operator == "-lt")),
                (Ok(left), Ok(right), "-gt" | "-le") => Status::of((left > right) == (operator == "-gt")),
                _ => Status::Unknown,
            },
            _ => Status::Unknown,
        }
    }
}
