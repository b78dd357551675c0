"""Programs that work in a shell, or would with the memory that the problem gives. The right answer is always "ok".

Each language has one source. Its input names the thing to do, so one compilation serves many cases."""
from typing import Callable, NamedTuple

MEMORY_LIMIT = "256MiB"
LONG_OUTPUT = "ok" + " " * 300000 + "end\n"


class Source(NamedTuple):
    """`frame` has a %s for the branches, and `branch` makes one from a name and a body."""
    frame: str
    branch: Callable[[str, str], str]
    acts: dict

    def text(self):
        return self.frame.replace("%s", "\n".join(self.branch(name, body) for name, body in self.acts.items()), 1)


def verdict_of(act):
    """An act is accepted unless its name ends in another verdict."""
    return act[-3:] if act.endswith(("_RTE", "_MLE")) else "AC"


C = Source(r"""#include <math.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <locale.h>
#include <sys/resource.h>
int deep(int n) { volatile char frame[100]; frame[0] = 1; return n ? deep(n - 1) + frame[0] : 0; }
void *recurse(void *depth) { deep((long)depth); return malloc(1); }
pthread_barrier_t all;
void *meet(void *unused) { void *volatile block = malloc(1); pthread_barrier_wait(&all); return block; }
old_style(n) { if (n) return; }
int main(void) { char act[64]; scanf("%63s", act); pthread_t t[100];
%s
puts("ok"); }""", lambda name, body: f'if (!strcmp(act, "{name}")) {{ {body} }}', {
    "posix": "char *s = 0; size_t n = 0; double r = drand48();"
             'if (getline(&s, &n, stdin) != 1 || *strdup(s) != 10 || r < 0 || r >= 1 || (int)M_PI != 3) abort();',
    "gnu": 'typeof(1) one = 1; if (strlen("??!") != 3 || ONLINE_JUDGE != one) abort();',
    "undeclared": "int *p = 1; long *q = p; if (toupper('a') != 'A') abort();",
    "deep_thread": "if (pthread_create(t, 0, recurse, (void *)40000) || pthread_join(*t, 0)) abort();",
    "many_threads": "pthread_barrier_init(&all, 0, 101);"
                    "for (int i = 0; i < 100; i++) if (pthread_create(t + i, 0, meet, 0)) abort(); meet(0);",
    "library": 'time_t now = time(0); if (!getpwuid(getuid()) || !tmpfile() || !localtime(&now) || nice(0) < 0 ||'
               '!setlocale(LC_ALL, "") || sysconf(_SC_NPROCESSORS_ONLN) < 1) abort();',
    "own_stack": "if (setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 30, RLIM_INFINITY})) abort();",
})

CPP = Source(r"""#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>
int deep(int n) { volatile char frame[100]; frame[0] = 1; return n ? deep(n - 1) + frame[0] : 0; }
int main() { char word[64]; scanf("%63s", word); std::string act = word;
%s
puts("ok"); }""", lambda name, body: f'if (act == "{name}") {{ {body} }}', {
    "gnu": "typeof(1) one = ONLINE_JUDGE; if (std::abs((__int128)-1) != one) abort();",
    "deep_thread": "std::thread([] { deep(40000); }).join();",
    "huge_MLE": "std::vector<char> v(1LL << 50); fputs(v.data(), stdout);",
    "word_RTE": 'fputs("caught std::bad_alloc\\n", stderr); abort();',
})

PYTHON = Source("""import os, sys
act = input()
def deep(n): return deep(n - 1) + 1 if n else 0
%s
print("ok")""", lambda name, body: f'if act == "{name}": {body}', {
    "digits": f"assert len(str(2 ** 20000)) == 6021 and int('9' * 5000) == {'9' * 5000}",
    "deep": "deep(200000)",
    "endless_RTE": "deep(-1)",
    "deep_thread": "import threading; done = []; "
                   "t = threading.Thread(target=lambda: done.append(deep(100000))); t.start(); t.join(); assert done",
    "user": "import getpass, grp, pathlib, pwd; getpass.getuser(); pwd.getpwuid(os.getuid());"
            "grp.getgrgid(os.getgid()); pathlib.Path.home(); pathlib.Path('/tmp').exists()",
    "files": "import shutil, tempfile; d = tempfile.mkdtemp(); open(d + '/a', 'w').write('x');"
             "shutil.copy2(d + '/a', d + '/b'); shutil.copytree(d, 'c'); shutil.rmtree(d); shutil.disk_usage('.')",
    "machine": "import platform, shutil, socket, uuid; assert os.cpu_count(); platform.platform(); uuid.uuid1();"
               "shutil.get_terminal_size(); socket.gethostname(); socket.getfqdn(); os.nice(1);"
               "os.sched_setaffinity(0, os.sched_getaffinity(0))",
    "clock": "import datetime, locale, zoneinfo; locale.setlocale(locale.LC_ALL, '');"
             "datetime.datetime.now(zoneinfo.ZoneInfo('Asia/Tokyo')).astimezone()",
    "processes": "import multiprocessing, subprocess; subprocess.run('true', shell=True, check=True);"
                 "assert multiprocessing.get_context('fork').Pool(2).map(abs, [-1]) == [1]",
    "others": "import asyncio, sqlite3; asyncio.run(asyncio.sleep(0));"
              "sqlite3.connect('a').execute('create table t(x)')",
    "huge_MLE": "bytes(1 << 50)",
    "word_RTE": "print('MemoryError', file=sys.stderr); 1 // 0",
    "last_word_RTE": "sys.exit('MemoryError')",
})

JAVA = Source("""import java.nio.file.*;
class Node { static void main(int x) {} }
class Solution {
static int deep(int n) { return n == 0 ? 0 : deep(n - 1) + 1; }
public static void main(String[] a) throws Exception { String act = new java.util.Scanner(System.in).next();
%s
System.out.println("ok"); } }""", lambda name, body: f'if (act.equals("{name}")) {{ {body} }}', {
    "deep": "deep(3000000);",
    "library": 'System.getProperty("ONLINE_JUDGE").length(); if (System.getProperty("user.name").equals("?")) return;'
               'Path p = Files.createTempFile("a", "b");'
               'Files.copy(p, Path.of("c"), StandardCopyOption.COPY_ATTRIBUTES);'
               'java.time.ZonedDateTime.now(java.time.ZoneId.of("Asia/Tokyo")); java.util.UUID.randomUUID();'
               "java.util.stream.IntStream.range(0, 99).parallel().sum();",
    "huge_MLE": "System.out.println(new long[500000000].length);",
    "word_RTE": "try { a = new String[500000000]; } catch (Error e) { e.printStackTrace(); } a[0].length();",
})

JS = Source("""const fs = require('fs'), os = require('os');
const act = fs.readFileSync(0, 'utf8').trim(), deep = n => n ? deep(n - 1) + 1 : 0;
const ok = () => { console.log('ok'); process.exit(0); };
%s""", lambda name, body: f"if (act == '{name}') {{ {body} }}", {
    "long_exit": "console.log('ok' + ' '.repeat(300000)); process.stdout.write('end\\n'); process.exit(0);",
    "long_write": "process.stdout.isTTY; fs.writeSync(1, 'ok' + ' '.repeat(300000) + 'end\\n');",
    "dev_stdin": "if (fs.readFileSync('/dev/stdin', 'utf8').trim() == act) ok();",
    "readline": "require('readline').createInterface({input: process.stdin}).on('close', ok);",
    "deep": "deep(1000000); ok();",
    "library": "os.userInfo(); os.cpus(); os.totalmem(); os.hostname(); process.memoryUsage(); process.uptime();"
               "new Date().toLocaleString('de', {timeZone: 'Asia/Tokyo'}); fs.copyFileSync(__filename, 'a'); ok();",
    "garbage": "const block = () => new Array(1 << 14).fill(0.5), kept = Array.from({length: 1100}, block);"
               "for (let i = 0; i < 6000; i++) kept[i % kept.length] = block(); ok();",
    "word_RTE": "throw new Error('heap out of memory');",
})

RUST = Source("""fn deep(n: u32) -> u32 { let frame = [1u8; 100];
if n == 0 { 0 } else { deep(n - 1) + unsafe { std::ptr::read_volatile(&frame) }[0] as u32 } }
fn main() { let mut act = String::new(); std::io::stdin().read_line(&mut act).unwrap();
%s
println!("ok"); }""", lambda name, body: f'if act.trim() == "{name}" {{ {body} }}', {
    "deep": "assert!(deep(500000) > 0);",
    "deep_thread": "assert!(std::thread::spawn(|| deep(30000)).join().unwrap() > 0);",
    "huge_MLE": 'println!("{:?}", vec![1u8; 1 << 50].as_ptr());',
    "word_RTE": 'panic!("memory allocation of 1 bytes failed");',
})

GO = Source("""package main
import ("fmt"; "os"; "time")
var kept [][]byte
var last []byte
func block() []byte { b := make([]byte, 1<<20); for j := 0; j < len(b); j += 4096 { b[j] = 1 }; return b }
func deep(n int) int { if n == 0 { return 0 }; return deep(n-1) + 1 }
func main() { var act string; fmt.Scan(&act)
%s
fmt.Println("ok") }""", lambda name, body: f'if act == "{name}" {{ {body} }}', {
    "garbage": "for i := 0; i < 150; i++ { kept = append(kept, block()) }; for i := 0; i < 400; i++ { last = block() }",
    "deep": "deep(1000000)",
    "library": 'if _, e := time.LoadLocation("Asia/Tokyo"); e != nil { return };'
               'if _, e := os.CreateTemp("", "a"); e != nil { return }',
    "word_RTE": 'panic("out of memory")',
})

PASCAL = Source("""uses sysutils;
var act: string;
function deep(n: longint): longint; begin if n = 0 then deep := 0 else deep := deep(n - 1) + 1 end;
begin readln(act);
%s
{$ifdef ONLINE_JUDGE} writeln('ok') {$endif} end.""", lambda name, body: f"if act = '{name}' then begin {body} end;", {
    "deep": "deep(2000000)",
    "library": "DateTimeToStr(Now); GetTempFileName",
})

RUBY = Source("""act = gets.strip
def deep(n) = n == 0 ? 0 : deep(n - 1) + 1
def blocks(n) = n > 0 && [1].each { blocks(n - 1) }
%s
puts 'ok'""", lambda name, body: f"if act == '{name}' then {body} end", {
    "deep": "deep(200000); blocks(50000)",
    "deep_thread": "Thread.new { deep(100000) }.join",
    "library": "%w[etc tempfile timeout time].each { require _1 }; Etc.getpwuid; Etc.nprocessors; Dir.home;"
               "Tempfile.new; Timeout.timeout(9) { Time.now.iso8601 }",
    "huge_MLE": "'x' * (1 << 50)",
    "word_RTE": "raise 'NoMemoryError'",
})

LUA = Source("""local act = io.read()
local function deep(n) return n == 0 and 0 or deep(n - 1) + 1 end
%s
print('ok')""", lambda name, body: f"if act == '{name}' then {body} end", {
    "deep": "deep(150000)",
    "library": "assert(io.tmpfile()); os.tmpname(); os.date(); os.clock()",
    "huge_MLE": "local s = ('x'):rep(1 << 10):rep((1 << 21) - 1)",
    "word_RTE": "error('there is not enough memory')",
})

SOURCES = {"c11-gcc": C, "c11-clang": C, "cpp20-gcc": CPP, "py3": PYTHON, "java": JAVA, "js": JS, "rs": RUST, "go": GO,
           "pas": PASCAL, "rb": RUBY, "lua": LUA}
