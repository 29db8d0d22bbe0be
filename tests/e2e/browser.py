"""Browsers that reach nothing but loopback, and `troupe web` for them to load pages from."""

import os
import shutil
from contextlib import contextmanager

from harness import ROOT, TROUPE, Process
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

# The WebAssembly client is built once, without sanitizers.
WEB_BUILD = ROOT / "build"
REMOTE_NAME = "game.test"
FLAGS = ["--headless=new", "--window-size=1280,800", "--disable-gpu", "--disable-dev-shm-usage",
         "--disable-background-networking", "--no-proxy-server",
         f"--host-resolver-rules=MAP {REMOTE_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# Firefox has no resolver rules, so it is given a proxy on loopback that takes nothing, and which loopback bypasses.
FIREFOX_PREFERENCES = {"network.proxy.type": 1, "network.proxy.http": '"127.0.0.1"', "network.proxy.ssl": '"127.0.0.1"',
                       "network.proxy.failover_direct": "false", "network.proxy.allow_bypass": "false",
                       "network.trr.mode": 5, "network.dns.forceResolve": '"127.0.0.1"',
                       "network.captive-portal-service.enabled": "false",
                       "network.connectivity-service.enabled": "false"}


@contextmanager
def chromium(folder, *flags):
    options = webdriver.ChromeOptions()
    root_only = ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium has no sandbox for root
    for flag in [*FLAGS, f"--user-data-dir={folder}/chromium", *root_only, *flags]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        browser.set_script_timeout(120)
        yield browser


def firefox(folder, address, closed_port):
    """Debian has no driver for Firefox, so the page must play by itself."""
    preferences = FIREFOX_PREFERENCES | {f"network.proxy.{scheme}_port": closed_port for scheme in ("http", "ssl")}
    (folder / "user.js").write_text("".join(f'user_pref("{name}", {value});\n' for name, value in preferences.items()))
    return Process("firefox-esr", "--headless", "--no-remote", "--profile", folder, address, env={"HOME": str(folder)})


def script_errors(browser):
    return [line["message"] for line in browser.get_log("browser") if line["source"] == "javascript"]


class Site(Process):
    """`troupe web` on a free port."""

    def __init__(self, data, *words, **options):
        super().__init__(TROUPE, "web", "--data", data, "--port", "0", *words, **options)
        self.address = self.wait_until(lambda: self.stdout.endswith("/\n") and self.stdout.split()[-1], "its address")
