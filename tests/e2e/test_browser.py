"""The troupe-client package and the arena's web client, in real browsers against real daemons."""

import base64
import hashlib
import http.client
import http.server
import json
import re
import socket
import ssl
import threading
from contextlib import closing, contextmanager
from signal import SIGKILL
from urllib.parse import urlsplit

import pytest
from browser import REMOTE_NAME, WEB_BUILD, Site, chromium, firefox, script_errors
from conformance import SCENARIO, check_reports
from harness import BUILD, ROOT, TROUPE, Process, assert_fails, game, run, wait_for
from selenium.webdriver import ActionChains, Keys

pytestmark = pytest.mark.skipif(BUILD != WEB_BUILD, reason="the browser client is built without sanitizers")

TRANSPORTS = ["websocket", "webtransport"]
GALLERY = ("--game", game("gallery"), "--web", "127.0.0.1:0")
SCENARIOS = BUILD / "tests/web"
ARCHIVE = BUILD / f"clients/troupe-client-{run(TROUPE, '--version').stdout.split()[1]}.tgz"
VITE = ROOT / "tests/client/web/tools/node_modules/.bin/vite"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def shared_browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def browser(shared_browser):
    yield shared_browser
    shared_browser.get("about:blank")
    assert script_errors(shared_browser) == []


@pytest.fixture(scope="module")
def gallery(start_shared_daemon):
    daemon = start_shared_daemon(*GALLERY)
    daemon.site = daemon.adopt(Site(daemon.data, SCENARIOS))
    return daemon


@pytest.fixture
def closed_port():
    """Bound, so that nothing else takes it, but not listening."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


def play(browser, scenario, *args):
    outcome = browser.execute_async_script("""
        const [name, args, done] = arguments;
        import("/scenarios.js").then((scenarios) => scenarios[name](...args))
            .then((result) => done({result}), (error) => done({error: error.stack}));""", scenario, args)
    assert "error" not in outcome, outcome["error"]
    return outcome.get("result")


def test_javascript_conforms(browser, start_daemon):
    def wait_until(probe, what):
        def checked():
            assert not (failure := browser.execute_script("return window.failure")), failure
            return probe()
        wait_for(checked, what)

    daemon = start_daemon(*GALLERY)
    with closing(Site(daemon.data, SCENARIOS)) as site:
        browser.get(site.address)
        browser.execute_script("""import("/scenario.js").then(({conform}) => conform())
            .catch((error) => window.failure = error.stack)""")
        check_reports(start_daemon, daemon, wait_until, *GALLERY)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_two_players_share_values_and_each_misuse_has_its_error(browser, gallery, transport):
    browser.get(gallery.site.address)
    assert play(browser, "twoPlayers", {"transports": [transport]}) == transport


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_walk_by_the_games_own_step_at_150_ms_needs_no_correction(browser, gallery, transport):
    browser.get(gallery.site.address)
    walk = play(browser, "walk", {"transports": [transport]})
    assert walk["mispredictions"] <= gallery.disturbed_inputs(walk["id"])
    assert walk["movesAtOnce"] and walk["dashes"] >= 3 and walk["rttMs"] > 140, walk


def test_terrain_and_stairs_are_cached_read_and_walked_to_the_bit_at_150_ms(browser, start_daemon):
    daemon = start_daemon("--game", game("hills"), "--web", "127.0.0.1:0", "--set", "net.rate_max=2000000")
    browser.get(daemon.adopt(Site(daemon.data, SCENARIOS)).address)
    hike = play(browser, "hike")
    assert hike["mispredictions"] <= daemon.disturbed_inputs(hike["id"])


def test_a_page_may_use_the_names_that_the_server_has_changed(browser, start_daemon):
    daemon = start_daemon("--game", game("shop"), "--web", "127.0.0.1:0")
    browser.get(daemon.adopt(Site(daemon.data, SCENARIOS)).address)
    play(browser, "formerNames")


def test_webtransport_is_preferred_and_websocket_takes_over_where_udp_is_blocked(browser, gallery):
    browser.get(gallery.site.address)
    with socket.socket(type=socket.SOCK_DGRAM) as black_hole:
        black_hole.bind(("127.0.0.1", 0))
        assert play(browser, "fallBack", f"https://127.0.0.1:{black_hole.getsockname()[1]}/") == "websocket"
        assert black_hole.recv(2048, socket.MSG_DONTWAIT)


def test_each_way_of_failing_to_connect_says_what_to_do(browser, gallery, closed_port):
    browser.get(gallery.site.address)
    play(browser, "failures", closed_port)


def test_a_busy_page_gets_the_datagrams_that_it_missed_in_one_task(browser, gallery):
    browser.get(gallery.site.address)
    assert play(browser, "longFrame", {"transports": ["webtransport"]}) >= 5


def test_webtransport_works_on_a_page_that_forbids_workers(browser, gallery):
    browser.get(gallery.site.address)
    assert play(browser, "withoutWorkers", {"transports": ["webtransport"]}) == "webtransport"


def test_a_ticket_is_good_for_one_connection(browser, start_daemon):
    daemon = start_daemon(*GALLERY, "--set", "web.handshake_timeout=2")
    browser.get(daemon.adopt(Site(daemon.data, SCENARIOS)).address)
    play(browser, "usedTicket")


def test_a_frozen_tab_rejoins_when_it_wakes(browser, start_daemon):
    daemon = start_daemon(*GALLERY, "--set", "net.timeout=2")
    browser.get(daemon.adopt(Site(daemon.data, SCENARIOS)).address)
    player = play(browser, "stay", {})
    browser.execute_cdp_cmd("Page.setWebLifecycleState", {"state": "frozen"})
    wait_for(lambda: daemon.api("GET", "/v1/status")["clients"] == 0, "the server to give up on it")
    browser.execute_cdp_cmd("Page.setWebLifecycleState", {"state": "active"})
    assert play(browser, "expectRejoin") == player
    browser.switch_to.new_window("tab")  # that one stays hidden


def test_a_tab_without_timers_or_frames_keeps_its_connection(browser, gallery):
    browser.get(gallery.site.address)
    outcome = play(browser, "withoutTimers", {})
    assert outcome["state"] == "ready" and outcome["sent"] >= 5, outcome


def test_it_rejoins_a_crashed_server_as_the_same_player(browser, start_daemon):
    first = start_daemon(*GALLERY)
    with closing(Site(first.data, SCENARIOS)) as site:
        browser.get(site.address)
        player = play(browser, "stay", {"transports": ["websocket"]})
        first.stop(SIGKILL)
        start_daemon(*GALLERY, data=first.data)
        assert play(browser, "expectRejoin") == player


@pytest.fixture
def certificate(tmp_path):
    """For REMOTE_NAME. Returns its file, its key's, and the hash by which Chromium can be told to trust it."""
    chain, key = tmp_path / "chain.pem", tmp_path / "key.pem"
    made = run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
               "-subj", f"/CN={REMOTE_NAME}", "-addext", f"subjectAltName=DNS:{REMOTE_NAME}", "-keyout", key,
               "-out", chain)
    assert made.returncode == 0, made.stderr
    public_key = base64.b64decode("".join(run("openssl", "pkey", "-in", key, "-pubout").stdout.splitlines()[1:-1]))
    return chain, key, base64.b64encode(hashlib.sha256(public_key).digest()).decode()


@contextmanager
def https_site(daemon, chain, key):
    """A studio's own site: the scenarios, the package, and a backend that gives tickets. Yields its port."""
    class Handler(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path):
            folder = BUILD / "clients/js" if path.startswith("/troupe/") else SCENARIOS
            return str(folder / (path.rsplit("/", 1)[1] or "index.html"))

        def do_POST(self):
            ticket = daemon.api("POST", "/v1/tokens", self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(ticket).encode())

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(chain, key)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def test_an_https_page_under_a_name_of_its_own_plays_over_each_transport(start_daemon, certificate, tmp_path):
    """Browsers excuse loopback addresses from their rules for secure pages, so this one goes by another name."""
    chain, key, key_hash = certificate
    daemon = start_daemon(*GALLERY, "--set", f"web.certificate={chain}", "--set", f"web.key={key}")
    with https_site(daemon, chain, key) as port, \
            chromium(tmp_path, f"--ignore-certificate-errors-spki-list={key_hash}") as browser:
        browser.get(f"https://{REMOTE_NAME}:{port}/")
        for transport in TRANSPORTS:
            assert play(browser, "twoPlayers", {"transports": [transport]}) == transport
        play(browser, "insecureAddress", f"ws://{REMOTE_NAME}:{port}/")


def test_firefox_plays_over_each_transport(gallery, tmp_path, closed_port):
    with closing(firefox(tmp_path, f"{gallery.site.address}?unattended", closed_port)) as process:
        process.wait_until(lambda: "report: websocket" in gallery.stderr, "Firefox's report")
        process.stop()
    assert re.search("report: (websocket.*)", gallery.stderr)[1] == " and ".join(TRANSPORTS)


def test_the_arena_is_played_beside_a_native_client_and_players_words_stay_text(browser, start_daemon):
    def text_of(selector):
        return browser.execute_script("return document.querySelector(arguments[0]).textContent", selector)

    daemon = start_daemon("--web", "127.0.0.1:0", "--set", "game.robots=0")
    native = daemon.join("--name", MARKUP)
    browser.get(daemon.adopt(Site(daemon.data, cwd=daemon.data)).address + "?name=Ada")
    wait_for(lambda: "You play for" in text_of("#chat-lines") and text_of("#health-text") == "100", "the first frame")
    native.order(call="Say", args={"text": MARKUP})
    wait_for(lambda: text_of("#chat-lines").count(MARKUP) == 2 and MARKUP in text_of("#scores"), "the native's words")
    assert browser.execute_script("return document.images.length") == 0

    ActionChains(browser).send_keys(Keys.ENTER, "wasd", Keys.ENTER).perform()
    assert native.expect("rpc", function="Chat", where=lambda rpc: rpc["args"] == {"speaker": "Ada", "text": "wasd"})

    pawn = browser.execute_script("return client.pawn.id")

    def location():
        return daemon.api("GET", f"/v1/worlds/main/actors/{pawn}")["props"]["location"]

    start = location()
    canvas = browser.find_element("id", "view")
    ActionChains(browser).key_down("w").move_to_element_with_offset(canvas, 0, 100).click_and_hold().perform()
    wait_for(lambda: location()["y"] > start["y"] + 1, "the fighter to walk north")
    wait_for(lambda: browser.execute_script("return client.all('Bolt').length"), "a bolt")
    wait_for(lambda: browser.execute_script("return client.all('Bolt').some((bolt) => client.spawnHandleOf(bolt))"),
             "a bolt that took over from a predicted one")
    ActionChains(browser).key_up("w").release().perform()

    browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": 300, "y": 400}]})
    browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": 400, "y": 400}]})
    wait_for(lambda: location()["x"] > start["x"] + 1, "a thumb to walk it east")
    browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    browser.execute_script("lag.value = 200; lag.dispatchEvent(new Event('input'))")
    wait_for(lambda: int(text_of("#rtt").split()[0]) > 150, "the overlay to show the lag")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder outside the checkout, into which npm has installed the packed package."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    installed = run("npm", "install", "--offline", "--no-audit", "--no-fund", ARCHIVE, cwd=folder)
    assert installed.returncode == 0, installed.stderr
    return folder


def test_the_package_has_no_dependencies_and_is_small(project):
    package = project / "node_modules/troupe-client"
    assert "dependencies" not in json.loads((package / "package.json").read_text())
    assert ARCHIVE.stat().st_size <= 200 * 1024


JOIN = """{0}connect({{ticket: {0}localTickets({1})}})
    .then((client) => client.pawn.rpc.Measure("four")).then(String, String).then((text) => (document.title = text));"""


def expect_title(browser, address):
    browser.get(address)
    assert wait_for(lambda: browser.title, "the page to join") == "4"


def test_the_package_runs_from_a_script_tag(browser, gallery, project):
    folder = "node_modules/troupe-client"
    (project / "classic.html").write_text(
        f'<script src="{folder}/troupe.global.js"></script><script>{JOIN.format("Troupe.", "")}</script>')
    (project / "module.html").write_text(
        f'<script type="module">import * as it from "./{folder}/troupe.js"; {JOIN.format("it.", "")}</script>')
    with closing(Site(gallery.data, project)) as site:
        expect_title(browser, f"{site.address}classic.html")
        expect_title(browser, f"{site.address}module.html")


def test_the_package_runs_under_vite_and_in_its_bundle(browser, gallery, project):
    (project / "index.html").write_text('<script type="module" src="main.js"></script>')
    (project / "main.js").write_text('import {connect, localTickets} from "troupe-client";\n' +
                                     JOIN.format("", "{server: location.hash.slice(1) || undefined}"))
    built = run(VITE, "build", cwd=project)
    assert built.returncode == 0, built.stderr
    with closing(Site(gallery.data, project / "dist")) as site:
        expect_title(browser, site.address)

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with closing(Process(VITE, "--host", "127.0.0.1", "--port", port, cwd=project, env={"NO_COLOR": "1"})) as vite:
        origin = vite.wait_until(lambda: re.search(r"http://127.0.0.1:\d+", vite.stdout), "Vite's address")[0]
        with closing(Site(gallery.data, project, "--origin", origin)) as site:
            expect_title(browser, f"{origin}/#{site.address}")


def test_generated_types_pass_the_manuals_examples_and_fail_each_slip(project):
    for name, headers in [("gallery", [SCENARIO / "gallery/gallery.h"]), ("arena", ROOT.glob("examples/arena/*.h"))]:
        made = run(BUILD / "bin/troupe-gen", "--typescript", "--module", name, "--out", project, *headers, cwd=ROOT)
        assert made.returncode == 0, made.stderr
    manual = re.findall(r"```ts\n(.*?)```", (ROOT / "docs/clients/browser.md").read_text(), re.DOTALL)
    (project / "manual.ts").write_text("\n".join(manual))
    (project / "slips.ts").write_text((ROOT / "tests/client/web/slips.ts").read_text())
    checked = run("tsc", "--noEmit", "--strict", "--target", "es2020", "--module", "es2022", "--skipDefaultLibCheck",
                  "--moduleResolution", "node", "manual.ts", "slips.ts", cwd=project)
    assert manual and checked.returncode == 0, checked.stdout


def request(site, method, path, body=None, **headers):
    with closing(http.client.HTTPConnection(urlsplit(site.address).netloc)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def test_troupe_web_serves_only_its_folder_and_only_to_its_own_pages(gallery, tmp_path):
    folder = tmp_path / "site"
    (folder / ".git").mkdir(parents=True)
    for name in ("site/index.html", "site/a b.js", "site/.git/config", "site-secret"):
        (tmp_path / name).write_text(name)
    (folder / "link").symlink_to(tmp_path / "site-secret")
    with closing(Site(gallery.data, folder, "--origin", "http://localhost:5173")) as site:
        assert request(site, "GET", "/")[:2] == (200, b"site/index.html")
        assert request(site, "GET", "/a%20b.js")[2]["Content-Type"].startswith("text/javascript")
        for path in ("/../site-secret", "/%2e%2e/site-secret", "/link", "/.git/config", "/troupe/../starter/game.c"):
            assert request(site, "GET", path)[0] == 404, path

        assert "token" in json.loads(request(site, "POST", "/ticket", Origin=site.address[:-1])[1])
        allowed = request(site, "POST", "/ticket", Origin="http://localhost:5173")
        assert (allowed[0], allowed[2]["Access-Control-Allow-Origin"]) == (200, "http://localhost:5173")
        for headers in ({"Origin": "http://elsewhere.test"}, {"Origin": "null"}, {"Origin": "http://localhost:1"},
                        {"Host": "elsewhere.test"}, {"Host": "localhost.elsewhere.test"}):
            assert request(site, "POST", "/ticket", **headers)[0] == 403, headers
        assert request(site, "GET", "/ticket")[0] == 405
        assert request(site, "POST", "/ticket", "{")[0] == 400
        assert request(site, "POST", "/ticket", " " * 100_000)[0] == 413

    with closing(Site(gallery.data, gallery.data.parent)) as site:
        assert request(site, "GET", f"/{gallery.data.name}/key")[0] == 404


def test_troupe_web_names_what_is_wrong(tmp_path):
    assert_fails(run(TROUPE, "web", tmp_path / "absent"), 1, "absent")
    assert_fails(run(TROUPE, "web", "--origin", "http://localhost:5173/"), 2, "--origin")
    with closing(Site(tmp_path, tmp_path)) as site:
        status, text, _ = request(site, "POST", "/ticket")
        assert status == 503 and b"is trouped running" in text
        assert_fails(run(TROUPE, "web", tmp_path, "--port", urlsplit(site.address).port), 1, "in use")
