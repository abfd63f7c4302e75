"""Google's Model Explorer, started by its own command line on this machine, with no network."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

# The server would otherwise ask PyPI and GitHub for a newer version.
OFFLINE_COMMAND = """
from model_explorer import server
no_news = dict.fromkeys(["version", "runningVersion", "releaseUrl", "desktopAppUrl"], "")
server._check_new_version = lambda *_: no_news
from model_explorer import cmdline
cmdline.main()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def model_explorer(browser, *arguments):
    """The page that `model-explorer ARGUMENTS` opens. It must raise no error."""
    port = free_port()
    origin = f"http://127.0.0.1:{port}/"
    options = ["--host", "127.0.0.1", "--port", str(port), "--no_open_in_browser"]
    command = [sys.executable, "-u", "-c", OFFLINE_COMMAND, *map(str, arguments), *options]
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "no_proxy": "127.0.0.1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        context = browser.new_context(viewport={"width": 1500, "height": 900})
        try:
            address = next(
                found[0] for line in server.stdout if (found := re.search(r"http://\S+data=\S+", line))
            )
            context.set_default_timeout(180_000)
            context.route(lambda url: not url.startswith(origin), lambda route: route.abort())
            page = context.new_page()
            faults = []
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.goto(address)
            yield page
            assert faults == []
        finally:
            context.close()
            server.kill()
