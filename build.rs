//! Packs the gate's tool tables and indexes them by program name, so that a call parses only those it uses.

#![allow(clippy::disallowed_methods, clippy::print_stdout)]

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;

const TABLES: &str = "manifests/gate/tools";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={TABLES}");
    let mut files =
        std::fs::read_dir(TABLES)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    files.sort();
    let (mut packed, mut index) = (String::new(), Vec::new());
    for file in files {
        for table in std::fs::read_to_string(&file)?.replace("\r\n", "\n").split("[[tool]]\n").skip(1) {
            let names = table.trim_start().strip_prefix("names = [").and_then(|rest| rest.split_once("]\n"));
            let (names, body) =
                names.ok_or_else(|| format!("{}: a table must start with `names`", file.display()))?;
            let start = packed.len();
            let lines = body.lines().map(str::trim).take_while(|line| !line.starts_with("examples."));
            packed.extend(
                lines.filter(|line| !line.is_empty() && !line.starts_with('#')).flat_map(|line| [line, "\n"]),
            );
            index.extend(
                names
                    .split('"')
                    .skip(1)
                    .step_by(2)
                    .map(|name| (name.contains(['*', '[']), name.to_string(), start, packed.len())),
            );
        }
    }
    index.sort();
    let mut lines = String::new();
    for (_, name, start, end) in index {
        writeln!(lines, "{name} {start} {end}")?;
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("gate-tables.toml"), packed)?;
    Ok(std::fs::write(out.join("gate-index.txt"), lines)?)
}
