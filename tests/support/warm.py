"""A stand-in for `python` that has its imports done already, since they were a third of the suite's time.

`python -S warm.py SOCKET ARGUMENTS` hands its streams, folder and environment to a server, which forks a process to run
the arguments. That process ends when the stand-in does, but other signals do not reach it. So a test of starting,
importing, forking or signals needs the real `python`.
"""

import json
import os
import socket
import sys

# Not the command's own modules, which look at the terminal as they load.
PRELOADED = (
    "backend.agents.course_generation.branching",
    "backend.agents.tutor",
    "backend.reports",
    "backend.shared.memory",
    "google.genai",
    "mcp.server",
    "openai.resources.chat",
    "pint",
    "psycopg_pool",
    "supabase",
)


def ask(address, arguments):
    """Returns the program's exit status."""
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(json.dumps([arguments, os.getcwd(), dict(os.environ)]).encode() + b"\n")
        status = server.recv(1)
    return status[0] if status else 1


def serve(listener_number):
    """Returns only in a forked process, with its caller's connection. The server ends when its input closes."""
    import gc
    import importlib
    import select
    from contextlib import suppress

    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()
    with socket.socket(fileno=listener_number) as listener:
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            caller, _ = listener.accept()
            if os.fork() == 0:
                return caller
            caller.close()
            with suppress(ChildProcessError):  # Those that have ended.
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
    os._exit(0)


def take_callers_place(caller):
    """Returns the arguments to run."""
    import threading

    for number, stream in enumerate(socket.recv_fds(caller, 1, 3)[1]):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    arguments, folder, environment = json.loads(caller.makefile("rb").readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)

    def end_with_caller():
        caller.recv(1)
        os._exit(1)

    threading.Thread(target=end_with_caller, daemon=True).start()
    return arguments


def run(arguments):
    """As `python` would. Returns the exit status."""
    import runpy
    import traceback

    try:
        if arguments[0] == "-m":
            sys.argv = arguments[1:]
            runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv = arguments
            runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def main(listener_number):
    import atexit

    @atexit.register  # First, so that it runs after the program's threads and handlers have finished.
    def report():
        sys.stdout.flush()
        sys.stderr.flush()
        caller.send(bytes([status]))
        os._exit(status)

    caller, status = serve(listener_number), 1
    status = run(take_callers_place(caller))


if __name__ == "__main__":
    if sys.argv[1].isdigit():
        main(int(sys.argv[1]))
    else:
        sys.exit(ask(sys.argv[1], sys.argv[2:]))
