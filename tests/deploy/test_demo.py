import json
import os
import pty
import re
import signal
import subprocess
import sys
from urllib.request import urlopen

from PIL import Image

DEMO = [sys.executable, "-m", "deploy", "demo"]


def test_the_demo_links_people_and_serves_only_at_a_terminal(tmp_path):
    done = subprocess.run([*DEMO, "--json"], cwd=tmp_path, capture_output=True, text=True)
    result = json.loads(done.stdout)
    assert result["score"]["probes"] >= 15
    assert result["score"]["first"] >= 0.85 * result["score"]["probes"]
    assert sum(person["same_person"] for person in result["people"]) >= 6
    assert Image.open(tmp_path / result["sheet"]).height > 600

    script = subprocess.run(DEMO, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert f"first in {result['score']['first']} of" in script.stdout
    assert "simulated" in script.stderr
    assert "Compiling" not in script.stderr
    assert "retrace serve --site retrace-demo" in script.stderr

    (tmp_path / "retrace-demo" / "site.toml").write_text("[server]\nport = 0\n")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        DEMO,
        cwd=tmp_path,
        stdin=terminal,
        stdout=terminal,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job ignores it
    ) as served:
        try:
            links = (re.match(r"http://127\S+#link=", line) for line in served.stderr)
            with urlopen(next(filter(None, links))[0]) as page:
                assert b"<title>Retrace" in page.read()
        finally:
            served.send_signal(signal.SIGINT)
    os.close(screen)
    os.close(terminal)
    assert served.returncode == 0
