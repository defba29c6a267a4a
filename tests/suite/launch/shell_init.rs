use super::stand_in;
use crate::support::Run;
use crate::support::sandbox::executable;

#[test]
#[ignore = "needs bash, zsh and fish"]
fn each_shells_function_passes_arguments_and_the_status_through() {
    let mut sandbox = stand_in::with("claude-code");
    let mainframe = sandbox.home.join("mainframe");
    std::os::unix::fs::symlink(executable("mainframe"), &mainframe).unwrap();
    sandbox.env.insert("MAINFRAME".into(), mainframe.to_str().unwrap().into());
    sandbox.env.insert("STAND_IN".into(), r#"shift 2; printf '%s|' "$@"; exit 9"#.into());
    sandbox.env.insert("LANG".into(), "C.UTF-8".into());
    let call = "claude 'a b' '' '*' --help";
    for (shell, script) in [
        (
            "bash",
            format!(
                "shopt -s expand_aliases; alias claude=false\neval \"$(\"$MAINFRAME\" shell-init bash)\"\n{call}"
            ),
        ),
        ("zsh", format!("alias claude=false; eval \"$(\"$MAINFRAME\" shell-init zsh)\"; eval \"{call}\"")),
        ("fish", format!("alias claude false; $MAINFRAME shell-init fish | source; {call}")),
    ] {
        let run = Run::of(sandbox.program(shell).args(["-c", &script]));
        assert_eq!((run.code, &*run.stdout), (Some(9), "a b||*|--help|"), "{shell}: {run:#?}");
    }
}
