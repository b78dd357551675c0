"""Usage: check_syntax.py FILE. Importing py_compile takes longer than all the rest, so it only reports errors."""
import posix
import sys

try:
    with open(sys.argv[1], "rb") as source:
        compile(source.read(), sys.argv[1], "exec", dont_inherit=True)
    sys.stderr.flush()
    posix._exit(0)  # taking the interpreter apart would be a sixth of the time
except Exception:
    pass

import py_compile  # noqa: E402
import warnings  # noqa: E402

warnings.simplefilter("ignore")  # they have been shown
py_compile.main()
