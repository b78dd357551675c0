"""Makes a starting Python the warm parent of a program's cases. runner/sandbox/zygote/warm.c is the other side.

sitecustomize calls install(), so that serve() runs late in Python's start. That returns only in a fork, which goes on
starting as always. So it is Python itself that runs the program, prints its tracebacks and chooses its exit status."""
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


def leaves_nothing_to_finalise(module_count: int, collections: list) -> bool:
    if len(sys.modules) != module_count or "weakref" in sys.modules:
        return False
    if (sys.stdout, sys.stderr) != streams:
        return False
    # What was made since the fork is in the collector's two young generations, if it has not moved any of that on.
    if gc.get_stats()[1:] != collections or sys.version_info >= (3, 14):
        return False
    made = gc.get_objects(0) + gc.get_objects(1)
    for kind in {thing if isinstance(thing, type) else type(thing) for thing in made}:
        if hasattr(kind, "__del__"):
            return False
    return True


def end_quickly(*at_start: object) -> None:
    """The last exit handler. Taking the interpreter apart costs more than most cases do, so where nothing could
    notice, this leaves it out: the program imported nothing new, and left nothing to finalise."""
    main = vars(sys.modules["__main__"])
    if not hasattr(main.get("__loader__"), "path") or hasattr(sys, "last_value"):
        return
    if not leaves_nothing_to_finalise(*at_start):
        return
    # Python removes __file__ unless the script ended by SystemExit. Then only Python knows the exit status, so it must
    # do the ending, but need not look for garbage.
    if "__file__" in main:
        gc.freeze()
        return
    for stream in streams:
        stream.flush()
    os._exit(0)


def try_to_end_quickly(*at_start: object) -> None:
    try:
        end_quickly(*at_start)
    except Exception:
        pass  # Python's own ending meets the same trouble, and reports it


def take_request(request: tuple, folder: str) -> None:
    """Takes on a program's streams, folder and arguments."""
    words, [(_, _, rights)], _, _ = request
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
    """Returns in each program. Every page that a fork touches is copied, so the one in the middle does little."""
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, SOCKET)
    folder = os.getcwd()
    atexit.register(try_to_end_quickly, len(sys.modules), gc.get_stats()[1:])
    # Together these make every object old. Left frozen, __main__ would never be finalised.
    gc.freeze()
    gc.unfreeze()
    channel.send(b"r")
    while channel.recv(1):
        reader, writer = os.pipe()
        if os.fork() == 0:
            channel.send(b"c")
            request = channel.recvmsg(LARGEST_PACKET, 64)
            if os.fork() != 0:
                os._exit(0)
            os.setpgid(0, 0)
            os.close(writer)
            os.read(reader, 1)  # until pid 1 has become its parent
            os.close(reader)
            take_request(request, folder)
            channel.send(b"p")  # pid 1 blames no end before this on the program
            channel.close()
            return
        if os.wait()[1] != 0:
            break
        os.close(reader)
        os.close(writer)
    os._exit(1)


def serve() -> None:
    try:
        fork_programs()
    except BaseException:
        os._exit(1)  # Python would go on, and run the program in the warm parent


def serve_as_path_hook(path: str) -> None:
    if path != sys.argv[0]:
        raise ImportError
    sys.path_hooks.remove(serve_as_path_hook)
    serve()


def install() -> None:
    """What the parent does, no fork need do. Python's last step before it runs a file is to offer it to the path hooks.
    There is no such step for `-m`."""
    del sys.modules[__name__]
    if os.path.isabs(sys.argv[0]):
        sys.path_hooks.append(serve_as_path_hook)
    else:
        serve()
