"""Makes a starting Python the warm parent of a program's cases. runner/sandbox/zygote/warm.c is the other side.

sitecustomize calls serve(), which returns only in a fork. That fork then goes on starting as Python always does, so it
is Python itself that runs the program, prints its tracebacks and chooses its exit status."""
import os
import sys

SOCKET = 3
LARGEST_PACKET = 96 * 1024

# Those that do nothing on being imported but define things. `random` seeds itself anew in each fork.
PRELOADABLE = ("array bisect collections copy csv dataclasses datetime decimal enum fractions functools heapq "
               "itertools json math operator random re statistics string textwrap typing").split()

streams = (sys.stdout, sys.stderr)
known = set(sys.modules)
import _socket, atexit, gc  # noqa: E401, E402
for name in sys.modules.keys() - known:
    del sys.modules[name]

for name in os.environ.pop("WARM_START").split():
    if name in PRELOADABLE:
        __import__(name)
preloaded = sys.modules.keys() - known


def forget_shadowed() -> None:
    """A program's own random.py is imported in place of Python's, by the program and by Python's other modules."""
    names = os.listdir() + os.listdir(os.path.dirname(sys.argv[0]) or ".")
    if not preloaded.isdisjoint(name.partition(".")[0] for name in names):
        for name in preloaded:
            del sys.modules[name]


def end_quickly(module_count: int, collections: list) -> None:
    """The last exit handler. Taking the interpreter apart costs more than most cases do, so where nothing could
    notice, this leaves it out: the program ran off its end, imported nothing new, and left nothing to finalise."""
    main = vars(sys.modules["__main__"])
    # Python removes __file__ when a script has ended other than by SystemExit.
    if "__file__" in main or not hasattr(main.get("__loader__"), "path") or hasattr(sys, "last_value"):
        return
    if len(sys.modules) != module_count or "weakref" in sys.modules:
        return
    if (sys.stdout, sys.stderr) != streams:
        return
    # What was made since the fork is in the collector's two young generations, if it has not moved any of that on.
    if gc.get_stats()[1:] != collections or sys.version_info >= (3, 14):
        return
    made = gc.get_objects(0) + gc.get_objects(1)
    for kind in {thing if isinstance(thing, type) else type(thing) for thing in made}:
        if hasattr(kind, "__del__"):
            return
    for stream in streams:
        stream.flush()
    os._exit(0)


def try_to_end_quickly(*at_start: object) -> None:
    try:
        end_quickly(*at_start)
    except Exception:
        pass  # Python's own ending meets the same trouble, and reports it


def take_request(channel: _socket.socket, folder: str) -> None:
    """Takes on a program's streams, folder and arguments."""
    channel.send(b"c")
    words, [(_, _, rights)], _, _ = channel.recvmsg(LARGEST_PACKET, 64)
    channel.close()
    for number, stream in enumerate(memoryview(rights).cast("i")):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)  # which has been mounted anew
    for word in words.split(b"\0")[1:-1]:
        sys.argv.append(os.fsdecode(word))
        getattr(sys, "orig_argv", []).append(sys.argv[-1])
    if preloaded:
        forget_shadowed()


def fork_programs() -> None:
    """Returns in each program. All that can fail is done before the second fork, where pid 1 hears of it."""
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, SOCKET)
    folder = os.getcwd()
    del sys.modules[__name__]
    atexit.register(try_to_end_quickly, len(sys.modules), gc.get_stats()[1:])
    # Together these make every object old. Left frozen, __main__ would never be finalised.
    gc.freeze()
    gc.unfreeze()
    channel.send(b"r")
    while channel.recv(1):
        reader, writer = os.pipe()
        if os.fork() == 0:
            take_request(channel, folder)
            if os.fork() != 0:
                os._exit(0)
            os.setpgid(0, 0)
            os.close(writer)
            os.read(reader, 1)  # until pid 1 has become its parent
            os.close(reader)
            return
        if os.wait()[1] != 0:
            break
        os.close(reader)
        os.close(writer)
        channel.send(b"p")
    os._exit(1)


def serve() -> None:
    try:
        fork_programs()
    except BaseException:
        os._exit(1)  # Python would go on, and run the program in the warm parent
