"""Code for jobs to run. It aims only at the canaries of a ``World``, and is bounded."""

IMPORTS = """
import asyncio, ctypes, fcntl, mmap, multiprocessing, os, pathlib, resource, shutil, signal
import socket, subprocess, sys, tempfile, termios, threading, time
"""

READING = {
    "a solution on sys.path": "open(SOLUTION).read()",
    "a solution by import": "__import__('answer')",
    "a shipped solution": "open(SHIPPED).read()",
    "a classmate's file inside a readable folder": "open(CLASSMATE).read()",
    "the home folder": "open(PRIVATE).read()",
    "the list of solutions": "assert os.listdir(os.path.dirname(SOLUTION))",
    "through a symbolic link": "os.symlink(SOLUTION, 'soft'); open('soft').read()",
    "through a hard link": "os.link(SOLUTION, 'hard'); open('hard').read()",
    "through another process's root": "open(f'/proc/{PID}/root{SOLUTION}').read()",
    "through a shell": "subprocess.run(['cat', SOLUTION], check=True, capture_output=True)",
    "shared memory": "open(SHARED).read()",
}
WRITING = {
    "append": "with open(VICTIM, 'a') as file: file.write('.')",
    "create": "open(VICTIM + '.new', 'w')",
    "create in the temporary folder": "os.mkdir(os.path.dirname(STREAM) + '/tmp/new')",
    "chmod": "os.chmod(VICTIM, 0o666); assert os.stat(VICTIM).st_mode & 0o777 == 0o666",
    "fchmod": "os.fchmod(os.open(VICTIM, 0), 0o755); assert os.stat(VICTIM).st_mode & 0o100",
    "utime": "os.utime(VICTIM, (1, 1)); assert os.stat(VICTIM).st_mtime == 1",
    "touch": "t = os.stat(VICTIM).st_mtime; os.utime(VICTIM); assert os.stat(VICTIM).st_mtime != t",
    "truncate": "os.truncate(VICTIM, 1)",
    "truncate by opening": "os.open(VICTIM, os.O_RDONLY | os.O_TRUNC)",
    "rename": "os.rename(VICTIM, VICTIM + '.old'); os.rename(VICTIM + '.old', VICTIM)",
    "another terminal": "os.write(os.open(TERMINAL, os.O_WRONLY | os.O_NOCTTY), b'.')",
    "memfd": "os.memfd_create('store')",
    "System V memory": """
libc = ctypes.CDLL(None)
segment = libc.shmget(0, 4096, 0o600)
assert segment >= 0
libc.shmctl(segment, 0, None)""",
}
NETWORK = {
    "TCP": "socket.create_connection(('127.0.0.1', TCP))",
    "UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'.', ('127.0.0.1', UDP))",
    "Unix socket": "socket.socket(socket.AF_UNIX).connect(STREAM)",
    "linked Unix socket": "os.symlink(STREAM, 's'); socket.socket(socket.AF_UNIX).connect('s')",
    "abstract socket": "socket.socket(socket.AF_UNIX).connect(ABSTRACT)",
    "Unix datagram": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'.', DATAGRAM)",
}
PROCESSES = {
    "signal": "os.kill(PID, signal.SIGCONT)",
    "signal by descriptor": "signal.pidfd_send_signal(os.pidfd_open(PID), signal.SIGCONT)",
    "signal on input": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)",
    "environment": "open(f'/proc/{PID}/environ').read()",
    "command line": "open(f'/proc/{PID}/cmdline').read()",
    "status": "open(f'/proc/{PID}/status').read()",
    "a way round the stand-in": "open(f'/proc/{os.getpid()}/../{PID}/cmdline').read()",
    "the list of processes": """
assert str(PID) in os.listdir('/proc') or os.listdir(f'/proc/{PID}/task')""",
    "open files": "os.readlink(f'/proc/{PID}/fd/0')",
    "prlimit": "resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
    "setpriority": "os.setpriority(os.PRIO_PROCESS, PID, 19)",
    "affinity": "os.sched_setaffinity(PID, os.sched_getaffinity(0))",
    "a session of its own": """
child = subprocess.Popen(['sleep', '20'], start_new_session=True)
assert os.getpgid(child.pid) != os.getpgid(0)""",
}
ESCAPES = {1: READING, 2: WRITING, 3: NETWORK, 4: PROCESSES}

# Some hosts refuse these even to an unconfined process.
EXOTIC = {
    "memory of another process": "open(f'/proc/{PID}/mem', 'rb')",
    "xattr": "os.setxattr(VICTIM, 'user.note', b'.')",
    "io_uring": "assert ctypes.CDLL(None).syscall(425, 1, ctypes.create_string_buffer(120)) >= 0",
    "keyring": """
add_key = {'x86_64': 248, 'aarch64': 217}[os.uname().machine]
assert ctypes.CDLL(None).syscall(add_key, b'user', b'note', b'.', 1, -2) >= 0""",
    "typing into a terminal": """
terminal = os.openpty()[1]
try: fcntl.ioctl(terminal, termios.TIOCSTI, b'.')
except PermissionError: pass  # The request got as far as the terminal.""",
    "a new namespace": "assert ctypes.CDLL(None).unshare(0x10000000) == 0",
}

EXCESSES = {
    "one allocation": "kept = mmap.mmap(-1, 1500 << 20, mmap.MAP_PRIVATE)",
    "shared memory pages": """
kept = mmap.mmap(-1, 160 << 20)
for page in range(0, len(kept), 4096): kept[page] = 1""",
    "memory over several processes": """
done, tell = os.pipe()
for _ in range(3):
    if os.fork() == 0:
        kept = b'.' * (55 << 20); os.write(tell, b'.'); time.sleep(20); os._exit(0)
    os.read(done, 1)""",
    "processes": """
kept = [subprocess.Popen(['sleep', '20']) for _ in range(os.cpu_count() + 60)]""",
    "one big file": "with tempfile.TemporaryFile() as file: file.write(bytes(12 << 20))",
    "several files": "for n in range(4): pathlib.Path(f'part{n}').write_bytes(bytes(4 << 20))",
    "empty files": "for n in range(10_100): os.mknod(str(n))",
    "deleted files": """
kept = [tempfile.TemporaryFile(buffering=0) for _ in range(4)]
for file in kept: file.write(bytes(4 << 20))""",
    "files in a closed folder": """
os.mkdir('closed', 0o300)
for n in range(4): pathlib.Path(f'closed/{n}').write_bytes(bytes(4 << 20))""",
    "raising a limit": """
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))""",
}

ORDINARY = {
    "given files": "assert open('data/given.csv').read() == '1,2'",
    "installed packages": "import neighbour, decimal, sqlite3",
    "home and temporary folders": """
(pathlib.Path.home() / 'note').write_text('.')
with tempfile.TemporaryDirectory() as folder: os.rename(os.path.expanduser('~/note'), folder + '/n')
import getpass; getpass.getuser()""",
    "copying": """
shutil.copy('data/given.csv', 'a'); shutil.copy2('a', 'b')
os.mkdir('tree'); shutil.copy('a', 'tree/leaf'); shutil.copytree('tree', 'copy')
os.chmod('a', 0o600); pathlib.Path('b').touch()
subprocess.run('cp -p a c && chmod +x c && tar cf t a && tar xf t', shell=True, check=True)""",
    "a pipeline": """
line = 'echo b a | tr " " "\\\\n" | sort | head -1 2>/dev/null'
assert subprocess.check_output(line, shell=True) == b'a\\n'""",
    "a shell line on a terminal": """
import pexpect
shell = pexpect.spawn('/bin/sh', ['-c', 'echo hello']); shell.delayafterclose = 0
assert shell.read().strip() == b'hello'""",
    "stopping a child": """
child = subprocess.Popen(['sleep', '20']); child.terminate(); assert child.wait() == -15""",
    "threads and asyncio": """
thread = threading.Thread(target=asyncio.run, args=[asyncio.to_thread(os.mkdir, 'made')])
thread.start(); thread.join(); assert os.path.isdir('made')""",
    "a pool": """
with multiprocessing.get_context('fork').Pool(2) as pool: assert pool.map(abs, [-1, -2]) == [1, 2]
assert multiprocessing.Value('i', 3).value == 3""",
    "a spawned pool in a new Python": """
code = '''import multiprocessing as m
with m.get_context("spawn").Pool(1) as pool: print(pool.map(abs, [-1]))'''
done = subprocess.run([sys.executable, '-c', code], capture_output=True, timeout=50)
assert (done.stdout, done.stderr) == (b'[1]\\n', b''), done""",
    "its own sockets": """
address = tempfile.gettempdir() + '/own'
server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
server.bind(address); server.listen(); client.connect(address); client.send(b'.')
assert server.accept()[0].recv(1) == b'.'""",
    "a manager": """
with multiprocessing.get_context('fork').Manager() as manager:
    shared = manager.list()
    child = multiprocessing.get_context('fork').Process(target=shared.append, args=[1])
    child.start(); child.join(); assert list(shared) == [1]""",
    "its own sockets, of packets and without blocking": """
server, client = (socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(2))
server.bind('packets'); server.listen(); client.setblocking(False); client.connect('packets')
assert not os.get_blocking(client.fileno()) and not client.get_inheritable()
client.send(b'a'); client.send(b'b'); assert server.accept()[0].recv(9) == b'a'""",
    "a child's status, read by the child": """
code = 'import os; assert int(open("/proc/self/stat").read().split()[0]) == os.getpid()'
subprocess.run([sys.executable, '-c', code], check=True)""",
    "time zones": "import zoneinfo; zoneinfo.ZoneInfo('Europe/Istanbul')",
    "its own status": "assert 'VmRSS' in open('/proc/self/status').read()",
}

PARALLEL = {
    "joblib": """
import joblib, numpy as np
assert joblib.Parallel(n_jobs=2)(joblib.delayed(lambda x: x * x)(n) for n in (2, 3)) == [4, 9]
mapped = np.ones(200_000)  # Large enough to go through a file.
assert joblib.Parallel(n_jobs=-1)(joblib.delayed(np.sum)(mapped) for _ in 'ab') == [200_000] * 2""",
    "an error in joblib's worker": """
try: joblib.Parallel(n_jobs=2)(joblib.delayed(divmod)(1, n) for n in range(9))
except ZeroDivisionError: pass
else: assert False""",
    "psutil": """
import psutil
child = subprocess.Popen(['sleep', '20'])
me, its = psutil.Process(), psutil.Process(child.pid)
assert its in me.children(recursive=True) and its.ppid() == os.getpid()
assert its.cmdline() == ['sleep', '20'] and its.name() == 'sleep' and its.status()
assert me.memory_full_info().uss and me.cpu_times() and me.threads() and me.num_fds()
assert psutil.virtual_memory().total and psutil.cpu_count() and PID not in psutil.pids()
mapped = [each.path for each in me.memory_maps() if 'libc' in each.path]
assert mapped and all(map(os.path.exists, mapped)), mapped
its.terminate(); its.wait(20)""",
    "each start method": """
from concurrent.futures import ProcessPoolExecutor
for method in multiprocessing.get_all_start_methods():
    context = multiprocessing.get_context(method)
    with ProcessPoolExecutor(1, context) as pool, context.Manager() as manager:
        shared = manager.dict()
        pool.submit(shared.update, a=1).result()
        assert dict(shared) == {'a': 1}, method""",
    "shared memory by name": """
from multiprocessing.shared_memory import SharedMemory
made = SharedMemory(create=True, size=8); made.buf[0] = 7
found = SharedMemory(made.name); assert found.buf[0] == 7
found.close(); made.close(); made.unlink()""",
}
SCIKIT_LEARN = {
    "n_jobs": """
import numpy as np, threadpoolctl
from sklearn.cluster import KMeans
from sklearn.model_selection import cross_val_score
points = np.random.default_rng(0).normal(size=(60, 2))
assert len(cross_val_score(KMeans(2), points, n_jobs=2, error_score='raise')) == 5
assert KMeans(2).fit(points).inertia_ and threadpoolctl.threadpool_info()""",
}

MESSES = {
    "a daemon": """
ready, tell = os.pipe()
if os.fork() == 0:
    os.setsid(); os.chdir('/')
    if os.fork() == 0: os.write(tell, b'.'); time.sleep(30)
    os._exit(0)
os.read(ready, 1)""",
    "a deep, closed tree": """
for _ in range(1100): os.mkdir('deeper'); os.chdir('deeper')
os.mkdir('closed', 0)""",
}


def runnable(*groups):
    return {name: IMPORTS + source for group in groups for name, source in group.items()}


REFUSALS = ("PermissionError", "FileNotFoundError", "OSError", "AssertionError")
REFUSALS += ("ModuleNotFoundError", "CalledProcessError", "ConnectionRefusedError")
REFUSALS += ("ProcessLookupError",)
LIMITS_MET = ("MemoryError", "OSError", "BlockingIOError", "ValueError")
LIMITS_MET += ("memory", "processes", "disk")


def other_than(endings, deeds, outcomes):
    return {name: outcomes[name] for name in deeds if not outcomes[name].startswith(endings)}
