//! The seccomp filter, and what is reported when the kernel lacks something.

use std::net::{TcpListener, UdpSocket};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::{Value, json};

use super::*;

fn axes(report: &Value) -> Value {
    json!(["write", "read", "exec", "network"].map(|axis| &report["confinement"][axis]))
}

/// Runs `test` on a thread for whose children the kernel seems to lack the call.
fn without_call(number: i64, test: impl FnOnce() + Send) {
    let (absent, machine) =
        (SeccompAction::Errno(libc::ENOSYS as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter =
        SeccompFilter::new([(number, vec![])].into(), SeccompAction::Allow, absent, machine).unwrap();
    let program = BpfProgram::try_from(filter).unwrap();
    std::thread::scope(|scope| {
        _ = scope.spawn(|| seccompiler::apply_filter(&program).map(|()| test()).unwrap())
    });
}

#[test]
fn each_axis_is_reported_at_its_strength() {
    let sandbox = workspace();
    for (flags, network) in [("--net all", "none"), ("--net none", "kernel")] {
        let run = sandbox.run(&format!("exec --json --strict {flags} -- true"));
        assert_eq!(axes(&run.expect("exited")), json!(["kernel", "none", "checked", network]));
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn a_missing_landlock_is_said_and_strict_refuses() {
    let (sandbox, agent) = (workspace(), crate::launch::stand_in::with("opencode"));
    agent.run("gate install").ok();
    without_call(libc::SYS_landlock_create_ruleset, || {
        assert!(sandbox.run("exec -- true").ok().stderr.contains("Landlock is not available"));
        let run = sandbox.run("exec --json --net none -- true");
        let report = run.expect("exited");
        assert_eq!(axes(&report), json!(["checked", "none", "checked", "kernel"]));
        assert!(
            run.stderr.contains("Landlock")
                && report["confinement"]["notes"].to_string().contains("Landlock")
        );
        for flags in ["", "--background"] {
            let run = sandbox.run(&format!("exec --json --strict {flags} -- touch ran"));
            run.refused_for("confinement-unavailable", "Landlock");
        }
        agent.json("launch opencode --sandbox").refused_for("confinement-unavailable", "Landlock");
    });
    assert!(!sandbox.cwd.join("ran").exists());
}

#[test]
fn a_missing_seccomp_is_said_and_strict_refuses() {
    let sandbox = workspace();
    without_call(libc::SYS_seccomp, || {
        let run = sandbox.run("exec --json --net none -- true");
        assert_eq!(axes(&run.expect("exited")), json!(["kernel", "none", "checked", "none"]));
        assert!(run.stderr.contains("the network"));
        sandbox
            .run("exec --json --strict --net none -- true")
            .refused_for("confinement-unavailable", "seccomp");
    });
}

#[test]
#[ignore = "needs strace"]
fn an_old_landlock_is_not_called_kernel() {
    let sandbox = workspace();
    let old = ["strace", "-o/dev/null", "-einject=landlock_create_ruleset:retval=2:when=1"];
    let report = Run::of(&mut sandbox.wrapped(&old, "exec --json -- true")).expect("exited");
    assert_eq!(
        (&report["confinement"]["write"], &report["confinement"]["landlock"]),
        (&json!("checked"), &json!(2))
    );
    Run::of(&mut sandbox.wrapped(&old, "exec --json --strict -- true"))
        .refused_for("confinement-unavailable", "trunc");
}

#[test]
#[ignore = "needs bash"]
fn without_network_neither_tcp_nor_udp_arrives() {
    let sandbox = workspace();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let nested = format!(
        "--net none -- env -i HOME=/nonexistent {} exec --net all",
        crate::support::sandbox::executable("mainframe").display()
    );
    for (flags, message, arrives) in
        [("--net none", "a", false), (&nested, "b", false), ("--net all", "c", true)]
    {
        for (protocol, address) in [("tcp", tcp.local_addr().unwrap()), ("udp", udp.local_addr().unwrap())] {
            let send = format!("printf {message} > /dev/{protocol}/127.0.0.1/{}", address.port());
            let run = Run::of(sandbox.command(&format!("exec {flags} -- bash -c")).arg(send));
            assert_eq!(run.code == Some(0), arrives, "{run:#?}");
            assert_eq!(run.stderr.contains("socket: Operation not permitted"), !arrives, "{run:#?}");
        }
    }
    // The first to arrive is the last that was tried.
    assert_eq!(std::io::read_to_string(tcp.accept().unwrap().0).unwrap(), "c");
    let mut datagram = [0];
    udp.recv(&mut datagram).unwrap();
    assert_eq!(&datagram, b"c");
}

#[test]
#[ignore = "needs root and a C compiler"]
fn mounts_and_namespaces_fail_through_every_entry() {
    let sandbox = workspace();
    sandbox.write("probe.c", include_str!("probe.c"));
    sandbox.run("exec -- cc -o probe probe.c").ok();
    let free = Run::of(&mut sandbox.program(sandbox.cwd.join("probe"))).ok().stdout;
    assert_eq!(free.contains(" i386 "), cfg!(target_arch = "x86_64"));
    assert!(!free.contains(&format!(" {}\n", libc::EPERM)), "{free}");
    for net in ["all", "none"] {
        let expected = free.lines().map(|line| {
            let (call, unfiltered) = line.rsplit_once(' ').unwrap();
            match call {
                _ if call.starts_with("plain") || call.starts_with("net") && net == "all" => {
                    format!("{call} {unfiltered}\n")
                }
                _ if call.contains("clone3") || call.contains("io_uring") => {
                    format!("{call} {}\n", libc::ENOSYS)
                }
                _ => format!("{call} {}\n", libc::EPERM),
            }
        });
        assert_eq!(
            sandbox.run(&format!("exec --net {net} -- ./probe")).ok().stdout,
            expected.collect::<String>()
        );
    }
    assert!(sandbox.run("exec -- mknod null c 1 3").stderr.contains("Permission denied"));
}
