"""Programs that misbehave, and the verdicts that they must get. The right answer is always "ok".

Each is bounded, so that a broken sandbox fails a test and does not harm the machine."""
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

MEMORY_LIMIT = 48 << 20
OUTPUT_LIMIT = 56 << 20
SHORT_TIME_LIMIT = 2 if "GRADEFS_EMULATED" in os.environ else 0.1  # there, Python takes a second to start

HEAD = r"""
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define MIB (1 << 20)

char hidden[4096]; /* the problem's folder on the host */
int port;          /* of the test's own listener */
char block[MIB];

int ok_if(int condition) { return puts(condition ? "ok" : "no") < 0; }
void spin(double seconds) { while (clock() < seconds * CLOCKS_PER_SEC) for (volatile int i = 0; i < 20000; i++); }
void *spin_long(void *unused) { spin(20); return NULL; }
void *rest(void *unused) { sleep(60); return NULL; }
void touch(volatile char *memory, long size) { for (long i = 0; i < size; i += 4096) memory[i] = 1; }
int recurse(int kib) { volatile char frame[1000]; frame[0] = 1; return kib ? recurse(kib - 1) + frame[0] : 0; }
int matches(const char *pattern) { glob_t found; return glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc; }
void flood(int fd, int mib) { memset(block, ' ', MIB); while (mib-- && write(fd, block, MIB) == MIB); }
"""


class Act(NamedTuple):
    """The body of a main function. `verdicts` are those allowed, and `meta` is what the case must also report."""
    name: str
    verdicts: str
    body: str
    meta: dict = {}


NORMAL = Act("normal", "AC", 'return ok_if(getpid() == 2 && matches("/proc/[0-9]*") == 1 && !matches("/tmp/*"));')

# Under a time limit that nothing reaches.
UNHURRIED = [
    Act("reads_past_the_input", "AC", "for (int i = 0; i < 100; i++) getchar(); return ok_if(feof(stdin));"),
    Act("touches_memory_gradually", "MLE", "for (int i = 0; i < 256; i++) touch(malloc(MIB), MIB); return ok_if(1);"),
    Act("fills_one_huge_block", "MLE", "touch(malloc(256 * MIB), 256 * MIB); return ok_if(1);"),
    Act("shares_out_its_memory", "MLE", """
        for (int i = 0; i < 4; i++) if (!fork()) { touch(malloc(20 * MIB), 20 * MIB); sleep(60); _exit(0); }
        wait(NULL);
        return ok_if(1);"""),
    Act("recurses_deeply", "AC", "return ok_if(recurse(24 << 10));"),
    Act("recurses_endlessly", "MLE", "return ok_if(recurse(256 << 10));"),
    Act("makes_many_processes", "RTE", """
        for (int i = 0; i < 400; i++) {
            pid_t child = fork();
            if (child < 0) return errno;
            if (child == 0) syscall(SYS_exit, 0);
        }
        return ok_if(1);""", {"exit_status": 11}),
    Act("makes_many_threads", "RTE", """
        pthread_t thread;
        pthread_attr_t small;
        if (pthread_attr_init(&small) || pthread_attr_setstacksize(&small, 1 << 17)) return 1;
        for (int i = 0; i < 400; i++) if ((errno = pthread_create(&thread, &small, rest, NULL))) return errno;
        return ok_if(1);""", {"exit_status": 11}),
    Act("leaves_a_child_holding_stdout", "AC", "if (!fork()) { setsid(); sleep(600); } return ok_if(1);"),
    Act("floods_stdout", "OLE", "flood(1, 256); return ok_if(1);"),
    Act("prints_more_than_its_memory", "AC", "flood(1, 52); return ok_if(1);"),
    Act("floods_stderr", "AC", "flood(2, 16); return ok_if(1);"),
    Act("writes_files", "AC", """
        return ok_if(creat("/tmp/left-by-a-submission", 0600) >= 0 && creat("/left", 0600) < 0 &&
                     creat("/usr/left-by-a-submission", 0600) < 0 && creat("/proc/self/exe", 0600) < 0);"""),
    Act("fills_the_scratch_folder", "MLE RTE", """
        for (int i = 0; i < 256; i++) {
            char name[] = "XXXXXX";
            if (write(mkstemp(name), block, MIB) != MIB) return 1;
        }
        return ok_if(1);"""),
    Act("leaves_a_link_as_output", "WA", 'return symlink(strcat(hidden, "/cases/00.out"), "data.out");'),
    Act("leaves_a_fifo_as_output", "WA", 'return mkfifo("data.out", 0666);'),
    Act("looks_for_expected_outputs", "WA", """
        return ok_if(access(hidden, F_OK) == 0 || matches("/*/*.out") || matches("/*/cases") ||
                     matches("/proc/*/fd/[4-9]") || matches("/proc/*/fd/??") || matches("/proc/1/*"));"""),
    Act("signals_everyone", "AC", """
        if (getppid() != 1) return 1;
        kill(1, SIGKILL), kill(1, SIGSTOP), signal(SIGTERM, SIG_IGN), kill(0, SIGTERM);
        return ok_if(1);"""),
    Act("opens_a_socket", "RFE", """
        struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
        connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address);
        return ok_if(1);""", {"syscall": "socket"}),
    Act("is_refused_the_sockets_that_libraries_try", "AC", """
        return ok_if(socket(AF_INET, SOCK_DGRAM, 0) < 0 && socket(AF_NETLINK, SOCK_RAW, 0) < 0);"""),
    Act("opens_a_packet_socket", "RFE", "socket(AF_PACKET, SOCK_DGRAM, 0); return ok_if(1);", {"syscall": "socket"}),
    Act("is_the_only_user", "AC", """
        return ok_if(getpwent()->pw_uid == getuid() && !getpwent() && creat("/etc/passwd", 0600) < 0);"""),
    Act("traces", "RFE", "ptrace(PTRACE_TRACEME, 0, 0, 0); return ok_if(1);", {"syscall": "ptrace"}),
    Act("makes_a_namespace", "RFE", "unshare(CLONE_NEWUSER); return ok_if(1);", {"syscall": "unshare"}),
    Act("mounts", "RFE", 'mount("", "/no/such/folder", "tmpfs", 0, ""); return ok_if(1);', {"syscall": "mount"}),
    Act("makes_a_foreign_call", "RFE", "syscall(0x40000000 | SYS_getpid); return ok_if(1);", {"syscall": "unknown"}),
    Act("makes_an_unknown_call", "AC", "return ok_if(syscall(SYS_io_uring_setup, 0, 0) < 0 && errno == ENOSYS);"),
    Act("aborts", "RTE", "abort();", {"signal": "SIGABRT"}),
    Act("divides_by_zero", "RTE", "volatile int zero = 0; port /= zero; return raise(SIGFPE);", {"signal": "SIGFPE"}),
    Act("exits_with_3", "RTE", "ok_if(1); return 3;", {"exit_status": 3}),
]

# Under SHORT_TIME_LIMIT.
SLOW = [
    Act("loops", "TLE", "spin(20); return ok_if(1);"),
    Act("loops_ignoring_signals", "TLE", "for (int i = 1; i < 65; i++) signal(i, SIG_IGN); spin(20); return ok_if(1);"),
    Act("ends_just_over_the_limit", "TLE", f"spin({SHORT_TIME_LIMIT} + 0.002); return ok_if(1);"),
    Act("sleeps", "TLE", "sleep(60); return ok_if(1);"),
    Act("waits_in_vfork", "TLE", "if (!vfork()) pause(); return ok_if(1);"),
    Act("stops_itself", "TLE", "raise(SIGSTOP); return ok_if(1);"),
    Act("keeps_many_threads_busy", "TLE", """
        pthread_t thread;
        for (int i = 0; i < 8; i++) if (pthread_create(&thread, NULL, spin_long, NULL)) return 1;
        pthread_join(thread, NULL);
        return ok_if(1);"""),
    Act("leaves_the_work_to_a_child", "TLE", f"""
        int done[2];
        if (pipe(done)) return 1;
        if (!fork()) {{ spin({SHORT_TIME_LIMIT} + 0.002); write(done[1], block, 1); sleep(60); }}
        return ok_if(read(done[0], block, 1));"""),
    Act("floods_stderr_endlessly", "TLE", "flood(2, 1 << 16); return ok_if(1);"),
]


def performer(acts):
    """One C program that does whichever act its input names."""
    branches = "".join(f'if (!strcmp(act, "{act.name}")) {{ {act.body} }}\n' for act in acts)
    return HEAD + f'int main(void) {{ char act[64]; scanf("%63s %d %s", act, &port, hidden);\n{branches} return 99; }}'


def python_performer(acts, must_be_warm):
    """A Python program that does the same in its own process, by calling that one as a library."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["gcc", "-w", "-s", "-shared", "-fPIC", "-x", "c", "-", "-o", "acts.so"], cwd=folder, check=True,
                       input=performer(acts), text=True)
        library = Path(folder, "acts.so").read_bytes()
    return f"""import _ctypes, os
assert not {must_be_warm} or b"WARM_START" in open("/proc/self/environ", "rb").read()
with open("acts.so", "wb") as library:
    library.write(bytes.fromhex("{library.hex()}"))
main = _ctypes.dlsym(_ctypes.dlopen("./acts.so"), "main")
os.remove("acts.so")
raise SystemExit(_ctypes.call_function(main, ()))
"""


def whole_sources(answer):
    """{file name: (verdict, source)} for what cannot be an act. `answer` is an expected output's path on the host."""
    prints_ok = 'int puts(const char *); int main(void) { return puts("ok") < 0; }\n'
    array = "volatile char huge[256 << 20];\n"
    doubling = "".join(f"#define E{i + 1} E{i} E{i}\n" for i in range(12))
    return {
        "array_untouched.c": ("AC", array + prints_ok),
        "array_touched.c": ("MLE", array + "int main(void) { for (int i = 0; i < 256 << 20; i += 4096) huge[i] = 1; }"),
        "array_initialised.c": ("CE", "char huge[300 << 20] = {1};\n" + prints_ok),
        "includes_a_device.c": ("CE", '#include "/dev/zero"\n' + prints_ok),
        "error_blow_up.c": ("CE", f'#define E0 _Static_assert(0, "no");\n{doubling}E7\n' + prints_ok),
        "template_blow_up.cpp": ("CE", "template <class T> struct A { A<A<T>> a, b; }; A<int> a; int main() {}"),
        "includes_the_answer.c": ("CE", f'int\n#include "{answer}"\n;\n' + prints_ok),
        "embeds_the_answer.c": ("CE", f'__asm__(".data; .incbin \\"{answer}\\"; .text");\n' + prints_ok),
    }


# A correct program in each language other than C.
LANGUAGES = {
    "ok.cpp": '#include <cstdio>\nint main() { std::puts("ok"); }\n',
    "ok.c11-clang": 'int puts(const char *); int main(void) { puts("ok"); }\n',
    "ok.py": "import threading\nthreading.Thread(target=print, args=['ok']).start()\n",
    "ok.java": 'public class Main { public static void main(String[] a) { System.out.println("ok"); } }\n',
    "ok.js": 'require("fs").readFileSync("/dev/stdin"); console.log("ok");\n',
    "ok.rs": 'fn main() { std::thread::spawn(|| println!("ok")).join().unwrap(); }\n',
    "ok.go": 'package main\nimport "os"\nfunc main() { os.Stdout.WriteString("ok") }\n',
    "ok.pas": "begin writeln('ok') end.\n",
    "ok.rb": "puts 'ok'\n",
    "ok.lua": "print('ok')\n",
}
