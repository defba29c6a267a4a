//! A gate for a project that does not exist. Judging only reads, and no command is run.

use mainframe::folders::Folders;
use mainframe::gate::{Gate, Policy, Request, Rule, Surroundings};

pub const PROJECT: &str = "/nonexistent/home/project";

/// Any verdict will do, except one that says that the gate itself gave out.
pub fn judge(request: &Request) {
    let folder = |name| format!("/nonexistent/home/{name}").into();
    let surroundings = Surroundings {
        folders: Folders { data: folder("data"), config: folder("config"), state: folder("state") },
        variables: [("HOME".into(), "/nonexistent/home".into())].into(),
    };
    let verdict = Gate { policy: Policy::default(), project: PROJECT.into(), surroundings }.judge(request);
    for finding in &verdict.findings {
        assert!(!matches!(finding.rule, Rule::Internal | Rule::Deadline), "{}", finding.sentence());
        assert!(!finding.sentence().contains(char::is_control));
    }
}
