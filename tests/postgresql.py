"""A real PostgreSQL server on loopback, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

PASSWORD = "open sesame@7/x"


def programs():
    """The folder with the server's programs, which Debian keeps off the path; or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = shutil.which("initdb") or (debian and debian[-1])
    return Path(found).resolve().parent if found else None


class Server:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="manyarms-postgresql-"))
        self._as = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            import pwd

            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://tester:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/postgres"
        try:
            (self.folder / "password").write_text(PASSWORD)
            (self.folder / "password").chmod(0o644)
            login = ["--username=tester", "--pwfile=password", "--auth=scram-sha-256"]
            self._run("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", *login)
            with (self.folder / "data" / "postgresql.conf").open("a") as settings:
                settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\n")
                settings.write("unix_socket_directories = ''\n")
            self.start()
        except BaseException:
            shutil.rmtree(self.folder)
            raise
        return self

    def __exit__(self, *error):
        try:
            self.crash()
        finally:
            shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def crash(self):
        """Stop with no checkpoint, so that the next start must recover from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata=data", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self._as)
        assert done.returncode == 0, done.stdout + done.stderr
