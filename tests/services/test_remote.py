import contextlib
import getpass
import json
import os
import shutil
import signal
import socket
import sys
from pathlib import Path

from services import ROOT, TENURE, Case, eventually, free_port


def state_of(report):
    kernels = [(each["name"], each["references"]) for each in report.get("kernels", [])]
    keys = ("allocations", "peak_live_bytes", "final_live_bytes", "final_reserved_bytes", "holders")
    return kernels, [[device[key] for key in keys] for device in report.get("devices", [])]


class TestRemote(Case):
    def setUp(self):
        super().setUp()
        folder, self.port = self.folder, free_port()
        for key in ("host", "user", "stranger"):
            self.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        (folder / "far").mkdir()
        (folder / "far" / "tenure").symlink_to(TENURE)
        (folder / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/host
            AuthorizedKeysFile {folder}/user.pub
            PidFile none
            StrictModes no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            SetEnv TENURE_FEED_DIR={folder}/feeds HOME={folder}
        """)
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{self.port} " + (folder / "host.pub").read_text())
        (folder / "config").write_text(f"""
            Host locked
                IdentityFile {folder}/stranger
            Host unknown
                UserKnownHostsFile /dev/null
            Host * !locked
                IdentityFile {folder}/user
            Host *
                HostName 127.0.0.1
                Port {self.port}
                IdentitiesOnly yes
                UserKnownHostsFile {folder}/known_hosts
        """)
        # The real client, with the test's own settings. While the file `down` exists, the port is wrong.
        (folder / "ssh").write_text(f"""#!/bin/sh
            echo $$ >{folder}/client
            [ -e {folder}/down ] && set -- -p {free_port()} "$@"
            exec {shutil.which("ssh")} -F {folder}/config "$@"
        """)
        (folder / "ssh").chmod(0o700)
        self.environment.update(PATH=f"{folder}:{os.environ['PATH']}", TENURE_REMOTE=str(folder / "far" / "tenure"))
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self.start(shutil.which("sshd"), "-D", "-e", "-f", folder / "sshd_config")
        eventually(self.is_listening)

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def tensors_of(self, source):
        lines = self.execute(TENURE, "export", source, "--format", "csv", "-o", "-").stdout.splitlines()
        # Without the times, which each monitor measures for itself.
        return sorted(
            [cell for cell in line.split(",") if cell.startswith("0x") or not cell.isdigit()] for line in lines
        )

    def test_a_remote_view_equals_the_local_one_also_after_the_link_was_cut(self):
        demo = self.start_demo("--scenario", "leak", RANK="3")
        address = f"ssh://{getpass.getuser()}@box:{self.port}/{demo.pid}"
        (listed,) = json.loads(self.execute(TENURE, "list", "--json", "ssh://box").stdout)["processes"]
        self.assertEqual((listed["pid"], listed["rank"], listed["feed"]), (demo.pid, 3, f"ssh://box/{demo.pid}"))

        recorder = self.start(TENURE, "record", "-o", "far.tenure", address)
        before = eventually(lambda: self.report("far.tenure").get("devices"))[0]["allocations"]
        (self.folder / "down").touch()
        os.kill(int((self.folder / "client").read_text()), signal.SIGKILL)
        eventually(lambda: self.report(demo.pid)["devices"][0]["allocations"] > before + 600)
        self.freeze(demo)
        local = state_of(self.report(demo.pid))
        self.assertNotEqual(state_of(self.report("far.tenure")), local)
        (self.folder / "down").unlink()
        self.becomes(lambda: state_of(self.report("far.tenure")), local)
        self.assertGreater(self.report("far.tenure")["lost_events"], 0)
        self.assertEqual(self.tensors_of("far.tenure"), self.tensors_of(str(demo.pid)))
        self.assertEqual(state_of(self.report(address)), local)

        demo.terminate()
        demo.send_signal(signal.SIGCONT)
        self.assertEqual(recorder.wait(120), 0)
        self.assertEqual(self.report("far.tenure")["state"], "exited")

    def test_a_link_that_stands_still_does_not_hold_up_the_job(self):
        progress = self.folder / "progress"
        progress.write_bytes(bytes(8))

        def calls():
            return int.from_bytes(progress.read_bytes(), sys.byteorder)

        program = self.start(TENURE.with_name("test-writer"), "slide", "100", WRITER_PROGRESS=str(progress))
        program.stdout.readline()
        self.start(TENURE, "record", "-o", "far.tenure", f"ssh://box/{program.pid}")
        eventually(lambda: self.report("far.tenure").get("devices"))
        client = int((self.folder / "client").read_text())
        os.kill(client, signal.SIGSTOP)
        try:
            # More events than the ring, the far side's queue and ssh's window hold together.
            before = calls()
            for more in range(100_000, 4_000_001, 100_000):
                eventually(lambda goal=before + more: calls() > goal)
        finally:
            with contextlib.suppress(ProcessLookupError):  # Tenure ends a client that has long been silent.
                os.kill(client, signal.SIGKILL)

    def test_a_path_reaches_the_far_side_as_data(self):
        name = "it's $(touch pwned); `touch pwned` \\ ! *.tenure"
        shutil.copy(ROOT / "tests" / "fixtures" / "recording-v1.tenure", self.folder / name)
        self.assertEqual(self.report(f"ssh://box/{self.folder / name}"), self.report(self.folder / name))
        for host in ("-oProxyCommand=touch${IFS}pwned", "a;touch pwned", "me@-x", "box:x", ""):
            self.assertIn("does not name a host", self.execute(TENURE, "report", f"ssh://{host}/1", status=2).stderr)
        self.assertFalse((self.folder / "pwned").exists())

    def test_each_failure_has_its_own_message(self):
        newer = self.folder / "far" / "newer"
        newer.write_text("#!/bin/sh\necho Welcome; printf '\\211TENURE\\n\\143\\0\\0\\0'\n")
        newer.chmod(0o700)
        for address, remote, cause in (
            ("locked/1", TENURE, "refused the login"),
            ("unknown/1", TENURE, "host key of unknown is not known"),
            (f"box:{free_port()}/1", TENURE, "cannot reach"),
            ("box/1", "no-such-tenure", "there is no tenure on box"),
            ("box/1", newer, "sends version 99"),
            ("box/1", "false", "not of a version"),
            ("box/4194999", TENURE, "on box, there is no process 4194999"),
        ):
            message = self.execute(TENURE, "report", f"ssh://{address}", status=2, TENURE_REMOTE=str(remote)).stderr
            self.assertIn(cause, message)
            self.assertEqual(message.count("\n"), 1)
