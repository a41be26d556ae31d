"""Signals, threads, fork and exit. A failure here shows as a crash, a timeout or SIGXCPU."""

import pytest

# In the prelude's engine, each takes minutes if it is left alone.
ENDLESS = {
    "pi": "teralimb.pi(2 * 10**8)",
    "product": "teralimb.mul(bytes(2**26), bytes(2**26))",
    "Integer": "teralimb.Integer(3) ** 10**9",
    "modular power": "pow(teralimb.Integer(3), 7**46000, 5**56000)",
}
PRELUDE = """
import os, resource, signal, threading, time, teralimb
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_CPU, (10, 20))
options = dict(backend="cpu", threads=2, memory="8M", scratch=".", strategy="blocks")
teralimb.set_engine(teralimb.Engine(**options))

def when_busy(action):
    '''Acts from another thread, which needs the GIL, once a computation is well under way.'''
    def wait(start=time.process_time()):
        while time.process_time() < start + 0.3:
            time.sleep(0.01)
        action()
    threading.Thread(target=wait).start()

def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
"""


@pytest.mark.parametrize("work", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c_stops_a_computation_and_the_next_one_works(run_python, work):
    program = f"""
when_busy(ctrl_c)
try:
    {work}
except KeyboardInterrupt:
    print(teralimb.pi(100_000)[-10:])
"""
    assert run_python(PRELUDE + program) == "5493624646\n"


def test_an_interrupted_product_of_files_leaves_only_its_checkpoint(run_python):
    program = """
with open("a.bin", "wb") as file:
    file.seek(1 << 28)
    file.write(b"1")
when_busy(ctrl_c)
try:
    with teralimb.Engine(**options, checkpoint="state"):
        teralimb.mul_files("a.bin", "a.bin", "b.bin")
except KeyboardInterrupt:
    print(*sorted(os.listdir()))
"""
    assert run_python(PRELUDE + program) == "a.bin program.py state\n"


def test_ctrl_c_stops_a_wait_for_another_threads_turn(run_python):
    program = f"""
threading.Thread(target=lambda: {ENDLESS["pi"]}, daemon=True).start()
waited = threading.Event()
when_busy(waited.set)
waited.wait()
when_busy(ctrl_c)
try:
    teralimb.pi(10)
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run_python(PRELUDE + program) == "interrupted\n"


def test_handlers_run_during_a_computation_but_cannot_start_another(run_python):
    program = f"""
def handle(number, frame):
    print(teralimb.Integer(6) * 7)
    signal.signal(signal.SIGINT, lambda *_: teralimb.pi(10))
    when_busy(ctrl_c)

signal.signal(signal.SIGINT, handle)
when_busy(ctrl_c)
try:
    {ENDLESS["pi"]}
except RuntimeError as error:
    print(error)
"""
    assert run_python(PRELUDE + program).startswith("42\na signal handler cannot compute")


def test_exit_is_clean_while_daemon_threads_compute(run_python):
    program = f"""
def keep_multiplying(x):
    while True:
        x * x

class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)  # lets threads ask for the GIL during shutdown

with teralimb.Engine():
    kept, slow = teralimb.Integer(3) ** 200_000, Slow()
for work in [lambda: {ENDLESS["pi"]}, lambda: keep_multiplying(kept)] * 2:
    threading.Thread(target=work, daemon=True).start()
when_busy(lambda: None)
raise SystemExit(5)
"""
    run_python(PRELUDE + program, status=5)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_compute_while_their_parent_does(run_python, backend, method):
    program = f"""
        import multiprocessing, threading, time, warnings, teralimb
        warnings.simplefilter("ignore", DeprecationWarning)

        if __name__ == "__main__":
            with teralimb.Engine(backend="{backend}", threads=2):
                print(teralimb.pi(100_000)[-10:])
            teralimb.set_engine(teralimb.Engine(backend="cpu", threads=2))
            start = time.process_time()
            threading.Thread(target=teralimb.pi, args=[10**8], daemon=True).start()
            while time.process_time() < start + 0.3:
                time.sleep(0.01)
            with multiprocessing.get_context("{method}").Pool(1) as pool:
                print(pool.apply(teralimb.pi, [100_000])[-10:])
    """
    assert run_python(program) == "5493624646\n5493624646\n"


def test_a_forked_child_is_refused_its_parents_numbers_and_leaves_them_whole(run_python):
    program = """
        import os, warnings, teralimb
        warnings.simplefilter("ignore", DeprecationWarning)
        with teralimb.Engine(memory="4M", scratch=".", backend="cpu"):
            x = (teralimb.Integer(1) << 2**26) - 1
        if os.fork() == 0:
            try:
                x * x
            except ValueError as error:
                print("forked" in str(error))
            del x
            raise SystemExit
        print(os.wait()[1], int(x) == 2**2**26 - 1)
    """
    assert run_python(program) == "True\n0 True\n"
