"""A scheduler and workers, each a process of its own on 127.0.0.1, and certificates for them."""

import datetime
import json
import os
import select
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def certify(folder, *names):
    """Write `ca.pem` of a new authority, and `NAME.pem` and `NAME.key` signed by it."""
    folder.mkdir(parents=True)
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", *names)}
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    for name, key in keys.items():
        certificate = (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .issuer_name(x509.Name.from_rfc4514_string("CN=ca"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - day)
            .not_valid_after(now + day)
            .add_extension(x509.BasicConstraints(name == "ca", None), critical=True)
            .sign(keys["ca"], hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
        (folder / f"{name}.key").write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
    return folder


def tls_options(folder, name):
    files = {"ca-file": "ca.pem", "cert": f"{name}.pem", "key": f"{name}.key"}
    return [f"--tls-{option}={folder / file}" for option, file in files.items()]


@contextmanager
def overheard(address):
    """Another address that leads to this one, and all that each connection to it has sent."""
    sent = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            sent.append(heard := bytearray())
            port = int(address.rpartition(":")[2])
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
                while True:
                    source = select.select([self.request, far], [], [])[0][0]
                    if not (chunk := source.recv(1 << 16)):
                        return
                    if source is far:
                        self.request.sendall(chunk)
                    else:
                        heard += chunk
                        far.sendall(chunk)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"tcp://127.0.0.1:{server.server_address[1]}", sent
        finally:
            server.shutdown()


# Dask's commands also listen for HTTP, so that address is given too.
_ON_LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


class Loopback:
    def __init__(self, folder, certificates=None):
        self.folder, self.certificates = folder, certificates
        self.processes = {}
        contact = folder / "scheduler.json"
        self._start("scheduler", "scheduler", ["--port=0", f"--scheduler-file={contact}"])

        def address():
            with suppress(FileNotFoundError, ValueError):
                return json.loads(contact.read_text("utf-8"))["address"]

        self.address = until(address)

    def add_worker(self, name, *options, threads=1, **environment):
        options = [self.address, f"--name={name}", f"--nthreads={threads}", *options]
        self._start("worker", name, [*options, "--no-nanny", "--memory-limit=0"], environment)

    def wait_for(self, *names):
        for name in names:
            until(lambda name=name: "Registered to" in self.log(name))

    def log(self, name):
        return (self.folder / name / "log").read_text("utf-8")

    def offspring(self, name):
        return psutil.Process(self.processes[name].pid).children(recursive=True)

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def close(self):
        for name in list(self.processes):
            self.kill(name)

    def _start(self, role, name, options, environment={}):  # noqa: B006
        home = self.folder / name
        home.mkdir()
        if self.certificates:
            options = [*options, "--protocol=tls", *tls_options(self.certificates, role)]
        with (home / "log").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.dask_{role}", *_ON_LOOPBACK, *options],
                cwd=home,
                env=os.environ | {"TMPDIR": str(home), **_FRUGAL, **environment},
                stdout=log,
                stderr=log,
            )


_FRUGAL = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
    "OPENBLAS_NUM_THREADS": "1",
}
