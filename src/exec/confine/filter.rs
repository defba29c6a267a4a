//! The seccomp program.
//!
//! It is assembled here because seccompiler's own compiler knows one ABI: it would kill every 32-bit
//! program, and let the x32 numbers of the denied calls through.

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};
use seccompiler::{BpfProgram, sock_filter};

use super::Network;

/// The call numbers of one way into the kernel.
struct Abi {
    /// Its `AUDIT_ARCH_*` value.
    architecture: u32,
    /// `mount`, `umount`, `umount2`, `pivot_root` and `setns`, as far as it has them.
    denied: &'static [u32],
    clone_and_unshare: [u32; 2],
    ioctl: &'static [u32],
    socket: u32,
    socketcall: Option<u32>,
}

const X86: [Abi; 2] = [
    Abi {
        architecture: 0xc000_003e,
        denied: &[165, 166, 155, 308],
        clone_and_unshare: [56, 272],
        // x32 has an `ioctl` of its own.
        ioctl: &[16, 514],
        socket: 41,
        socketcall: None,
    },
    Abi {
        architecture: 0x4000_0003,
        denied: &[21, 22, 52, 217, 346],
        clone_and_unshare: [120, 310],
        ioctl: &[54],
        socket: 359,
        socketcall: Some(102),
    },
];

const ARM: [Abi; 2] = [
    Abi {
        architecture: 0xc000_00b7,
        denied: &[40, 39, 41, 268],
        clone_and_unshare: [220, 97],
        ioctl: &[29],
        socket: 198,
        socketcall: None,
    },
    Abi {
        architecture: 0x4000_0028,
        denied: &[21, 52, 218, 375],
        clone_and_unshare: [120, 337],
        ioctl: &[54],
        socket: 281,
        socketcall: None,
    },
];

// Newer calls have one number everywhere.
/// `open_tree`, `move_mount`, `fsopen`, `fsconfig`, `fsmount`, `fspick`, `mount_setattr`, `open_tree_attr`.
const MOUNT_API: [u32; 8] = [428, 429, 430, 431, 432, 433, 442, 467];
const CLONE3: u32 = 435;
const IO_URING_SETUP: u32 = 425;

/// Marks a 64-bit call as x32, whose numbers are otherwise the same.
const X32_BIT: u32 = 0x4000_0000;
/// Every `CLONE_NEW*` flag.
const NAMESPACES: u32 = 0x7e02_0080;
/// `TIOCSTI` and `TIOCLINUX` type into the terminal, where an unconfined shell would read it.
const TYPING: [u32; 2] = [0x5412, 0x541c];
const SOCKETCALL_SOCKET: u32 = 1;

// Offsets in `seccomp_data`. The kernel reads only the low half of the arguments that are compared.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;
const SECOND_ARGUMENT: u32 = 24;

const ALLOW: sock_filter = step(BPF_RET, libc::SECCOMP_RET_ALLOW);
const DENY: sock_filter = step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32);
/// For calls whose arguments a filter cannot see. Their users then fall back to the older call.
const ABSENT: sock_filter = step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

const fn step(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

const fn load(offset: u32) -> sock_filter {
    step(BPF_LD | BPF_W | BPF_ABS, offset)
}

/// Runs `then` if the loaded word is one of `values`. `then` must end in a return.
fn when_any(values: &[u32], then: &[sock_filter]) -> BpfProgram {
    let tests = values.iter().enumerate().map(|(at, &value)| {
        let left = (values.len() - 1 - at) as u8;
        sock_filter {
            jt: left,
            jf: if left == 0 { then.len() as u8 } else { 0 },
            ..step(BPF_JMP | BPF_JEQ, value)
        }
    });
    tests.chain(then.iter().cloned()).collect()
}

fn by_argument(offset: u32, values: &[u32], listed: sock_filter, other: sock_filter) -> BpfProgram {
    [vec![load(offset)], when_any(values, &[listed]), vec![other]].concat()
}

fn rules(abi: &Abi, network: Network) -> BpfProgram {
    let has_namespace = sock_filter { jf: 1, ..step(BPF_JMP | BPF_JSET, NAMESPACES) };
    let mut rules = vec![
        vec![load(NUMBER), step(BPF_ALU | BPF_AND, !X32_BIT)],
        when_any(&[abi.denied, &MOUNT_API].concat(), &[DENY]),
        when_any(&abi.clone_and_unshare, &[load(FIRST_ARGUMENT), has_namespace, DENY, ALLOW]),
        when_any(&[CLONE3], &[ABSENT]),
        when_any(abi.ioctl, &by_argument(SECOND_ARGUMENT, &TYPING, DENY, ALLOW)),
    ];
    if network == Network::None {
        // Netlink reaches only the kernel, and programs list the interfaces through it as they start.
        let local = [libc::AF_UNIX as u32, libc::AF_NETLINK as u32];
        rules.push(when_any(&[abi.socket], &by_argument(FIRST_ARGUMENT, &local, ALLOW, DENY)));
        rules.push(when_any(&[IO_URING_SETUP], &[ABSENT]));
        let no_socket = by_argument(FIRST_ARGUMENT, &[SOCKETCALL_SOCKET], DENY, ALLOW);
        rules.extend(abi.socketcall.map(|number| when_any(&[number], &no_socket)));
    }
    rules.push(vec![ALLOW]);
    rules.concat()
}

/// `None` on a processor whose call numbers are not listed here.
pub fn program(network: Network) -> Option<BpfProgram> {
    let abis = match std::env::consts::ARCH {
        "x86_64" => X86,
        "aarch64" => ARM,
        _ => return None,
    };
    let by_abi = abis.iter().flat_map(|abi| when_any(&[abi.architecture], &rules(abi, network)));
    Some([load(ARCHITECTURE)].into_iter().chain(by_abi).chain([ABSENT]).collect())
}
