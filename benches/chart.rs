//! The README's chart. `UPDATE_DOCS=1` writes it, from the run whose figures go into the docs.

use std::fmt::Write;

use crate::measure::Usage;
use crate::peers::Installer;
use crate::support::Release;

const WIDTH: usize = 720;
const LEFT: usize = 190;
const TOP: usize = 62;
const LONGEST_BAR: f64 = 460.0;
const LINE: usize = 16;
const GROUP: usize = LINE * (Installer::ALL.len() + 1);

pub fn draw(hosts: &[Release], rows: &[Vec<Usage>]) {
    let slowest = rows.iter().flatten().map(|[seconds, ..]| *seconds).fold(0.0, f64::max);
    let height = TOP + GROUP * rows.len();
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#24292f">
<rect width="{WIDTH}" height="{height}" fill="#fff"/>
<text x="16" y="24" font-size="15" font-weight="bold">Cold install over loopback HTTPS, on two cores</text>
<text x="16" y="42" fill="#57606a">Median seconds; shorter is better</text>
"##
    );
    for (group, (release, row)) in hosts.iter().zip(rows).enumerate() {
        let top = TOP + GROUP * group;
        writeln!(svg, r#"<text x="16" y="{}" font-weight="bold">{}</text>"#, top + 11, release.host).unwrap();
        for (line, (installer, [seconds, ..])) in Installer::ALL.iter().zip(row).enumerate() {
            let (y, length) = (top + LINE * line, seconds / slowest * LONGEST_BAR);
            let colour = if *installer == Installer::Mainframe { "#0969da" } else { "#afb8c1" };
            let (baseline, label_end, bar_end) = (y + 11, LEFT - 8, LEFT as f64 + length + 6.0);
            writeln!(
                svg,
                r#"<text x="{label_end}" y="{baseline}" text-anchor="end">{installer}</text><rect x="{LEFT}" y="{y}" width="{length:.0}" height="13" fill="{colour}"/><text x="{bar_end:.0}" y="{baseline}">{seconds:.2}</text>"#
            )
            .unwrap();
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/install-times.svg"), svg + "</svg>\n")
            .unwrap();
    }
}
