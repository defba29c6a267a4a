/* Makes each call that the filter is about, through each way into the kernel, and prints its errno.
 * The arguments are invalid, so without a filter nothing happens either, and the errno is another. */
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    long native, i386, first, second;
} calls[] = {
    {"mount", SYS_mount, 21, 0, 0},
    {"umount2", SYS_umount2, 52, 0, 0},
    {"pivot_root", SYS_pivot_root, 217, 0, 0},
    {"setns", SYS_setns, 346, -1, 0},
    {"unshare-mount", SYS_unshare, 310, CLONE_NEWNS | 1, 0},
    {"unshare-user", SYS_unshare, 310, CLONE_NEWUSER | 1, 0},
    {"unshare-net", SYS_unshare, 310, CLONE_NEWNET | 1, 0},
    {"clone-user", SYS_clone, 120, CLONE_NEWUSER | CLONE_FS, 0},
    {"clone3", SYS_clone3, 435, 0, 0},
    {"open_tree", SYS_open_tree, 428, -1, 0},
    {"move_mount", SYS_move_mount, 429, -1, 0},
    {"fsopen", SYS_fsopen, 430, 0, 0},
    {"fsconfig", SYS_fsconfig, 431, -1, 0},
    {"fsmount", SYS_fsmount, 432, -1, 0},
    {"fspick", SYS_fspick, 433, -1, 0},
    {"mount_setattr", SYS_mount_setattr, 442, -1, 0},
    {"type-into-terminal", SYS_ioctl, 54, -1, TIOCSTI},
    {"net-ipv4", SYS_socket, 359, AF_INET, -1},
    {"net-ipv6", SYS_socket, 359, AF_INET6, -1},
    {"net-packet", SYS_socket, 359, AF_PACKET, -1},
    {"net-io_uring", SYS_io_uring_setup, 425, 0, 0},
    {"net-socketcall", -1, 102, 1, 0},
    {"plain-socket", SYS_socket, 359, AF_UNIX, -1},
    {"plain-unshare", SYS_unshare, 310, CLONE_FILES | 1, 0},
    {"plain-ioctl", SYS_ioctl, 54, -1, TIOCGWINSZ},
};

static int error_of(long number, long first, long second) {
    return syscall(number, first, second, 0L, 0L, 0L) < 0 ? errno : 0;
}

int main(void) {
    for (unsigned at = 0; at < sizeof calls / sizeof *calls; at++) {
        long first = calls[at].first, second = calls[at].second;
        if (calls[at].native >= 0)
            printf("%s native %d\n", calls[at].name, error_of(calls[at].native, first, second));
#ifdef __x86_64__
        if (calls[at].native >= 0)
            printf("%s x32 %d\n", calls[at].name, error_of(calls[at].native | 0x40000000, first, second));
        long result = calls[at].i386;
        __asm__ volatile("int $0x80"
                         : "+a"(result)
                         : "b"(first), "c"(second), "d"(0), "S"(0), "D"(0)
                         : "memory", "r8", "r9", "r10", "r11");
        printf("%s i386 %d\n", calls[at].name, -(int)result);
#endif
    }
}
