//! Keeps the manual true to the code. `UPDATE_DOCS=1 cargo test manual` rewrites the generated pages.

use std::path::Path;

use clap::CommandFactory;
use mainframe::Code;
use mainframe::cli::Cli;

use crate::support::{Run, Sandbox};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn assert_page(name: &str, expected: &str) {
    let path = root().join("docs").join(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "run `UPDATE_DOCS=1 cargo test manual`");
}

/// The name and the help of every visible command.
fn helps(command: &mut clap::Command) -> Vec<(String, String)> {
    let help = command.clone().term_width(100).render_help().to_string();
    let mut found = vec![(command.get_bin_name().unwrap_or("mainframe").to_owned(), help)];
    let visible =
        command.get_subcommands_mut().filter(|inner| !inner.is_hide_set() && inner.get_name() != "help");
    found.extend(visible.flat_map(helps));
    found
}

fn all_helps() -> Vec<(String, String)> {
    let mut command = Cli::command();
    command.build();
    helps(&mut command)
}

/// Splits as a shell would, up to the first pipe, redirection or comment.
fn shell_words(line: &str) -> Vec<String> {
    let end = [" | ", " > ", " >s", " < ", " # ", " && "].iter().filter_map(|mark| line.find(mark)).min();
    let quotes_are_closed =
        |end: &usize| ['\'', '"'].iter().all(|quote| line[..*end].matches(*quote).count() % 2 == 0);
    let line = &line[..end.filter(quotes_are_closed).unwrap_or(line.len())];
    let sandbox = Sandbox::new();
    sandbox.write("line", line);
    let words = Run::of(
        sandbox
            .program("xargs")
            .args(["printf", "%s\\n"])
            .stdin(std::fs::File::open(sandbox.home.join("line")).unwrap()),
    );
    words.ok().stdout.lines().map(String::from).collect()
}

fn assert_parses(line: &str) {
    if let Err(error) = Cli::command().try_get_matches_from(shell_words(line)) {
        assert!(!error.use_stderr(), "`{line}`: {error}");
    }
}

#[test]
fn the_command_reference_is_the_help() {
    let mut page = String::from("# Commands\n\nThis is each command's `-h`; a test keeps it so.\n");
    for (name, help) in all_helps() {
        let lines: Vec<&str> = help.trim_end().lines().map(str::trim_end).collect();
        page += &format!("\n## {name}\n\n```text\n{}\n```\n", lines.join("\n"));
    }
    assert_page("commands.md", &page);
}

#[test]
fn the_error_table_is_the_codes() {
    let mut page = String::from(
        "# Errors\n\nEach error says what happened and what to do next, and has one of these stable codes: `error[CODE]` in text,\n\
         `error.code` in [JSON](scripting.md). A test keeps this table true.\n\n| Code | Meaning |\n| --- | --- |\n",
    );
    page.extend(Code::ALL.iter().map(|code| format!("| `{}` | {} |\n", code.name(), code.meaning())));
    assert_page("errors.md", &page);
}

#[test]
fn every_command_has_an_example_that_parses() {
    for (name, help) in all_helps() {
        let (_, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("{name} has no example"));
        assert!(examples.contains(&name), "{name}: {examples}");
        examples.lines().map(str::trim).filter(|line| line.starts_with("mainframe ")).for_each(assert_parses);
    }
}

#[test]
fn the_manuals_commands_parse_and_its_links_lead_somewhere() {
    let pages = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    for page in pages.chain(["README.md", "SECURITY.md"].map(|name| root().join(name))) {
        if page.extension().is_none_or(|extension| extension != "md") {
            continue;
        }
        let (text, name) = (std::fs::read_to_string(&page).unwrap(), page.strip_prefix(root()).unwrap());
        assert!(
            name == Path::new("README.md") || readme.contains(&format!("({})", name.display())),
            "the README lacks {name:?}"
        );
        for link in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                link.starts_with("http") || page.with_file_name(link).exists(),
                "{name:?} links to {link}"
            );
        }
        let scripts = text
            .split("```")
            .skip(1)
            .step_by(2)
            .filter(|block| block.starts_with("sh\n") || block.starts_with("console\n"));
        for script in scripts.map(|script| script.replace("\\\n", " ")) {
            let prompt = if script.starts_with("sh") { "" } else { "$ " };
            script
                .lines()
                .filter_map(|line| line.strip_prefix(prompt))
                .filter(|line| line.starts_with("mainframe "))
                .for_each(assert_parses);
        }
    }
}
