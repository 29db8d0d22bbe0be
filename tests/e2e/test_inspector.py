"""The inspector, in headless Chromium."""

import json
import os
import shutil
from signal import SIGCONT, SIGSTOP

import pytest
from crates import ACTORS, CRATES, WORLD, patch, props_of, spawn
from harness import wait_for
from keep import KEEP, hero, keep
from selenium import webdriver
from selenium.common.exceptions import JavascriptException, TimeoutException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service

MARKUP = "<img src=x onerror=alert(1)>"
FIND = """return [...document.querySelectorAll(arguments[0])]
    .find((element) => element.checkVisibility() && element.textContent.includes(arguments[1]))"""
OVERFLOWING = """const parts = "html, header > div, h1, footer .note, .key, .key > span, #traffic .label";
    return [...document.querySelectorAll(parts)].filter((part) => part.scrollWidth > part.clientWidth + 1)
        .map((part) => part.outerHTML.slice(0, 99))"""
HAS_RING = """const map = document.querySelector("#map");
    const {data} = map.getContext("2d").getImageData(0, 0, map.width, map.height);
    return new Uint32Array(data.buffer).includes(0xff47e0fd)"""
COUNT_COLOUR = """const map = document.querySelector("#map"), [red, green, blue] = arguments;
    const {data} = map.getContext("2d").getImageData(0, 0, map.width, map.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4)
        count += data[at + 3] > 24 &&
            Math.abs(data[at] - red) + Math.abs(data[at + 1] - green) + Math.abs(data[at + 2] - blue) < 18;
    return count"""
LEDGE, WALKABLE, PATH = (148, 163, 184), (56, 189, 248), (251, 146, 60)
STAYS_FOR_THREE_FAILURES = """const [banner] = arguments, {fetch} = window;
    return new Promise((resolve) => {
        new MutationObserver(() => banner.hidden && resolve(false)).observe(banner, {attributes: true});
        let failures = 0;
        window.fetch = (url, options) => (url === "v1/status" && ++failures > 3 && resolve(true), fetch(url, options));
    })"""
FLAGS = ["--headless=new", "--window-size=1400,900", "--disable-gpu", "--disable-dev-shm-usage",
         "--disable-background-networking", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Page:
    def __init__(self, browser, daemon):
        self.browser, self.daemon = browser, daemon

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def visit(self, link="", token=None):
        token = token or (self.daemon.data / "admin.token").read_text().strip()
        self.browser.get("about:blank")
        self.browser.get(f"http://{self.daemon.info['admin']}/#token={token}&{link}")
        return self

    def script(self, code, *arguments):
        try:
            return self.browser.execute_script(code, *arguments)
        except (JavascriptException, TimeoutException) as error:
            if "aborted by navigation" not in str(error) and "unloaded" not in str(error):
                raise

    def find(self, selector, text=""):
        return self.script(FIND, selector, text)

    def element(self, selector, text=""):
        """Waits for a visible element that has the text."""
        return wait_for(lambda: self.find(selector, text), f"{text!r} in {selector}")

    def gone(self, selector, text=""):
        wait_for(lambda: not self.find(selector, text), f"{text!r} to leave {selector}")

    def click(self, selector, text=""):
        self.element(selector, text).click()

    def select(self, selector, text):
        self.element(selector, text).find_element("xpath", f"option[.='{text}']").click()

    def type(self, selector, *keys):
        """Over what is there."""
        self.element(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, *keys)

    def press(self, *keys):
        """To whatever has the focus."""
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def value(self, selector):
        return self.element(selector).get_property("value")

    def expect_value(self, selector, text):
        wait_for(lambda: self.value(selector) == text, lambda: f"{text!r}, not {self.value(selector)!r}")

    def answer(self, question, verb):
        self.element(".question h2", question)
        self.click(".question button", verb)

    def changes_sent(self):
        """Those that the daemon has answered, once a later read of this page's has been answered too."""
        self.script("return fetch('healthz').then(() => null)")
        return [line for line in self.daemon.stderr.splitlines() if "admin: " in line and "401" not in line]

    def expect_pixels(self, colour, is_right):
        """Waits until the map has a fitting number of that colour, and returns it."""
        return wait_for(lambda: is_right(count := self.script(COUNT_COLOUR, *colour)) and [count],
                        lambda: f"other than {self.script(COUNT_COLOUR, *colour)} pixels of {colour}")[0]

    def pointer(self, x, y):
        """At that many pixels from the middle of the map."""
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(self.element("#map"), x, y)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):  # Chromium has no sandbox for root
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        yield browser


@pytest.fixture
def level(tmp_path):
    """The map fits these four, so that "middle" is in the middle of it."""
    places = {"middle": (20, 0), "north": (20, 90), "south": (20, -90), "east": (40, 20)}
    actors = [{"class": "Crate", "name": name, "props": {"location": {"x": x, "y": y}, "label": MARKUP}}
              for name, (x, y) in places.items()]
    (tmp_path / "crates.json").write_text(json.dumps({"actors": actors + [{"class": "Counter"}]}))
    return tmp_path / "crates.json"


@pytest.fixture
def daemon(start_daemon, level):
    return start_daemon(*CRATES, "--level", level, "--web", "127.0.0.1:0", "--set", "save.enabled=false")


@pytest.fixture
def page(browser, daemon):
    page = Page(browser, daemon)
    page.resize(1280, 720)
    yield page
    browser.get("about:blank")
    assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []


def field(name, control="input"):
    return f"[data-property={name}] {control}"


# It writes only what was confirmed.

def test_only_enter_or_apply_writes_and_a_draft_outlasts_the_focus(page, daemon):
    page.visit("actor=middle")
    page.type(field("location"), "4", Keys.ESCAPE)
    page.expect_value(field("location"), "20")
    page.type(field("weight"), "7")
    page.click(field("open"))
    page.element(field("grade", "select")).send_keys(Keys.ARROW_DOWN)
    page.type(field("stock", "textarea"), '{"tea": ', Keys.ENTER)
    page.element(field("stock", ".error"), "JSON")
    page.click("#fit")
    patch(daemon, "middle", weight=3)
    page.element(field("weight", ".draft-bar"), "now 3")
    assert (page.value(field("weight")), page.value(field("stock", "textarea"))) == ("7", '{"tea": ')
    assert len(page.changes_sent()) == 1  # the test's own

    page.click(field("open", "button"), "Apply")
    page.element(field("grade", "select")).send_keys(Keys.ENTER)
    page.click(field("weight", "button"), "Revert")
    page.expect_value(field("weight"), "3")
    wanted = {"open": True, "grade": "GRADE_FINE", "weight": 3, "stock": {}}
    wait_for(lambda: wanted.items() <= props_of(daemon, "middle").items())
    page.type(field("location"), "4")
    page.pointer(-150, 50).click().perform()
    page.element("#actor-list h2", "No actor")
    assert len(page.changes_sent()) == 3


def test_editing_one_member_of_a_moving_actor_leaves_the_others_alone(page, daemon):
    walker = spawn(daemon, "Walker")
    page.visit(f"actor={walker}")
    page.type("[aria-label='location.z']", "2")
    typed_at = float(page.value(field("location")))
    wait_for(lambda: float(page.value(field("location"))) > typed_at, "x to go on following the server")
    daemon.api("POST", f"{WORLD}/pause")
    x = props_of(daemon, walker)["location"]["x"]
    page.press(Keys.ENTER)
    wait_for(lambda: props_of(daemon, walker)["location"]["z"] == 2)
    assert props_of(daemon, walker)["location"]["x"] == x


def test_a_written_field_follows_the_server_again_and_an_error_goes_with_its_value(page, daemon):
    page.visit("actor=middle")
    for _ in range(2):
        page.type(field("weight"), "55", Keys.ENTER)
        wait_for(lambda: props_of(daemon, "middle")["weight"] == 55)
        patch(daemon, "middle", weight=20)
        page.expect_value(field("weight"), "20")
    page.type(field("weight"), "500", Keys.ENTER)
    page.element(field("weight", ".error"), "100")
    page.press(Keys.ESCAPE)
    page.gone(field("weight", ".error"))


def test_calls_say_what_happened_and_destroying_asks_first(page, daemon):
    page.visit("actor=middle")
    page.type("[data-function=Load] input", "2", Keys.ENTER)
    page.element("[data-function=Load] output", '2 {"before":0}')
    argument, button = (page.element(f"[data-function=Load] {part}").rect for part in ("input", "> button"))
    assert button["y"] > argument["y"]
    page.click("#actor summary", "functions")
    page.click("[data-function=FindComponent] > button")
    page.element("[data-function=FindComponent] output", "null")
    page.click("[data-function=Destroy] > button")
    page.element(".question h2", "Destroy Crate middle?")
    page.press(Keys.ENTER)  # the focus is on Cancel
    page.gone(".question")
    assert props_of(daemon, "middle")
    page.click("#actor h2 button", "Destroy")
    page.answer("Destroy Crate middle?", "Destroy")
    page.element("#actor .note", "no longer in this world")

    page.visit("actor=tr_game_mode")
    page.click("#actor summary", "functions")
    page.click("[data-function=Destroy] > button")
    page.answer("Destroy tr_game_mode", "Destroy")
    page.element(".question .error", "refused")


# It never shows stale data as live.

def test_a_frozen_daemon_is_shown_as_such_and_is_sent_no_change(page, daemon):
    page.visit("actor=Counter").element(field("ticks"))
    daemon.signal(SIGSTOP)
    try:
        page.element("#problem", "does not answer")
        for panel in "#map", "#actor", "#summary", "#clients", "#traffic", "#tick-chart":
            wait_for(lambda: page.script("return document.querySelector(arguments[0])", f"{panel}.stale"), panel)
        page.click("#pause")
        page.element("#notice", "nothing was sent")
    finally:
        daemon.signal(SIGCONT)
    page.gone("#problem")
    page.gone(".stale")
    assert not daemon.api("GET", WORLD)["paused"]


def test_a_reload_and_a_restart_come_back_to_the_same_world_and_actor(page, daemon, start_daemon, level):
    daemon.api("POST", "/v1/worlds", {"name": "cave"})
    page.visit().select("#world", "cave")
    page.type("#search", "east", Keys.ENTER)
    page.element("#actor h2", "east")
    page.browser.refresh()
    page.element("#actor h2", "east")
    assert page.value("#world") == "cave" and "token" not in page.browser.current_url

    assert daemon.stop() == 0
    page.element("#problem", "does not answer")
    assert page.script(STAYS_FOR_THREE_FAILURES, page.element("#problem"))
    start_daemon(*CRATES, "--level", level, "--admin", daemon.info["admin"], "--set", "server.worlds=main,cave",
                 data=daemon.data)
    page.element("#notice", "restarted")
    page.element("#actor h2", "east")
    assert page.value("#world") == "cave"


def test_a_token_can_be_entered_while_the_daemon_is_down(page, daemon, start_daemon):
    page.visit(token="wrong").element("#login-problem", "refused")
    assert daemon.stop() == 0
    page.type("#token", (daemon.data / "admin.token").read_text().strip(), Keys.ENTER)
    page.element("#problem", "does not answer")
    start_daemon(*CRATES, "--admin", daemon.info["admin"], data=daemon.data)
    page.element("#legend button", "tr_game_mode")
    page.gone("#problem")


def test_worlds_come_and_go_and_no_other_is_chosen_unasked(page, daemon):
    player = daemon.join("--name", "Ada")
    page.visit().click("#open-world")
    page.type(".question input", "../cave", Keys.ENTER)
    page.element(".question .error", "name")
    page.type(".question input", "cave", Keys.ENTER)
    page.expect_value("#world", "cave")
    page.select("#world", "main")
    page.click("#clients button", "Ada")
    page.click("#client button", "Move")
    page.answer("Move Ada", "Move")
    page.element("#notice", "Ada is no longer in main")

    page.select("#world", "cave")
    page.element("#clients button", "Ada")
    page.click("#close-world")
    page.answer("Close the world cave?", "Close it")
    player.expect("closed")
    page.element("#problem", "cave is not open")
    page.gone("#clients button")
    page.element("#legend button", "Crate0")
    assert page.value("#world") == "cave" and not page.element("#pause").is_enabled()
    daemon.api("POST", "/v1/worlds", {"name": "cave"})
    page.element("#legend button", "Crate4")
    page.gone("#problem")

    daemon.api("POST", "/v1/worlds", {"name": "crypt", "transient": True})
    page.element("#world", "crypt (transient)")
    page.select("#world", "crypt (transient)")
    page.element("#save:disabled")
    daemon.api("DELETE", "/v1/worlds/crypt")
    page.element("#world", "crypt (closed)")


def test_class_rows_stay_put_and_components_are_live(page, daemon):
    def classes():
        return page.script("return [...document.querySelectorAll('#legend .grow')].map((name) => name.textContent)")

    page.visit().element("#legend button", "Crate")
    before, chest = classes(), spawn(daemon, "Chest")
    page.element("#legend button", "Chest1")
    page.type("#search", chest, Keys.ENTER)
    page.element("#components button", "body")
    daemon.api("DELETE", f"{ACTORS}/{daemon.api('GET', f'{ACTORS}/{chest}')['components'][0]['id']}")
    page.gone("#components button")
    daemon.api("DELETE", f"{ACTORS}/{chest}")
    page.element("#legend button", "Chest0")
    assert classes() == before + ["Chest"]


# Each job can be finished.

def test_the_map_pans_zooms_and_picks(page):
    page.visit().element("#legend button", "Crate")
    page.pointer(0, 0).click().perform()
    page.element("#actor h2", "middle")
    page.pointer(-150, 50).click_and_hold().move_by_offset(80, 0).release().perform()
    page.click("#zoom-in")
    page.pointer(80, 0).click().perform()
    page.element("#actor-list h2", "No actor")
    page.press(Keys.ARROW_RIGHT)
    page.pointer(120 - 60, 0).click().perform()
    page.element("#actor h2", "middle")


def test_one_of_hundreds_is_found_and_edited_by_keyboard_alone(page, daemon, tmp_path):
    crates = [{"class": "Crate", "name": f"crate_{n}", "props": {"location": {"x": n}}} for n in range(400)]
    (tmp_path / "many.json").write_text(json.dumps({"actors": crates}))
    daemon.api("POST", "/v1/worlds", {"name": "many", "level": str(tmp_path / "many.json")})
    page.visit("world=many").click("#legend button", "Crate")
    page.click("#more-actors")
    page.element("#actors button", "crate_399")
    assert page.script("return document.querySelectorAll('#actors [tabindex=\"0\"]').length") == 1
    assert not page.script(HAS_RING)

    page.press("/", "nothing")
    page.element("#actor-list .note", "No actor matches")
    page.type("#search", "crate_35")
    page.element("#actor-list .note", "11 actors")
    wait_for(lambda: page.script(HAS_RING), "the matches to be marked")
    page.press(Keys.ARROW_DOWN)
    page.element("#actors :focus", "crate_35 ")
    page.press(Keys.ARROW_DOWN, Keys.ENTER)
    page.element("#actor h2", "crate_350")
    page.press(Keys.TAB * 4, "9", Keys.ENTER)  # Destroy, Close, the section, weight
    wait_for(lambda: daemon.api("GET", "/v1/worlds/many/actors/crate_350")["props"]["weight"] == 9)
    page.element("#actor").send_keys(Keys.ESCAPE)
    page.element("#actors :focus", "crate_35")


def test_a_client_shows_what_it_holds_and_why_and_its_name_stays_text(page, daemon):
    player = daemon.join("--name", MARKUP, "--transport", "websocket")
    patch(daemon, "north", hidden=True)
    patch(daemon, "south", only_relevant_to_owner=True)
    patch(daemon, "east", always_relevant=True)
    page.visit().click("#clients button", f"{MARKUP}WS")
    page.element("#client", "websocket")
    page.element("#legend button", "2 of 4").click()
    page.element("#actors .lacking", "north")
    assert not page.find("#actors .lacking", "middle") and page.find("#actors button", "middle")
    explanations = {"north": "is hidden", "south": "only to its owner", "east": "distanceany", "middle": "current"}
    for name, text in explanations.items():
        page.type("#search", name, Keys.ENTER)
        page.element("#actor h2", name)
        page.element("#explain", text)
    page.click(field("code", ".name"))
    page.element("#explain .reason", "condition")
    page.element("#explain h2", MARKUP)
    assert page.value(field("label")) == MARKUP

    page.click("#client button", "Pawn")
    page.element("#actor .identity", f"played by {MARKUP}")
    assert (player.ready["pawn"] or player.ready["controller"]) in page.browser.current_url
    page.type("#client-filter", "webtransport")
    page.element("#clients-note", "No client matches")
    assert page.script("return document.images.length") == 1  # the logo


def test_a_client_is_kicked_or_banned_and_the_ban_is_listed_and_lifted(page, daemon):
    kicked, banned = daemon.join("--name", "Kim"), daemon.join("--name", MARKUP)
    page.visit()
    for name, verb, player, reason in ("Kim", "Kick", kicked, "too loud"), (MARKUP, "Ban", banned, "banned: too loud"):
        page.click("#clients button", name)
        page.element("#client h3", name)
        page.click("#client button", verb)
        page.element(".question h2", f"{verb} {name}?")
        page.press("too loud", Keys.ENTER)
        player.expect("closed", reason=reason)
        page.gone("#client, #clients button", name)

    page.click("#show-bans")
    row = page.element("#ban-rows tr", f"{MARKUP} ({banned.ready['client']})too loud")
    assert "never" not in row.text
    page.click("#ban-rows button", "Lift")
    page.answer("Lift the ban on", "Lift")
    page.element("#bans-note", "Nobody is banned")
    page.click("#add-ban")
    page.press("203.0.113.9", Keys.TAB, Keys.TAB, Keys.END, Keys.TAB, Keys.TAB, Keys.ENTER)
    page.element("#ban-rows tr", "203.0.113.9never")
    assert daemon.api("GET", "/v1/bans")["bans"] == [{"address": "203.0.113.9", "reason": None, "until": None}]


def test_a_players_data_is_found_edited_exported_and_erased(browser, start_daemon, tmp_path):
    daemon = start_daemon(*KEEP)
    daemon.api("PUT", "/v1/players/7", {"name": MARKUP, "props": {"gold": 5}})
    ann = daemon.join("--client-id", 8, "--name", "Ann")
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page, gold = Page(browser, daemon).visit(), "#player [data-property=gold] input"
    page.click("#show-players")
    page.press(MARKUP)
    page.click("#player-rows button", f"{MARKUP} (7)")
    page.element("#player", "Not in this daemon")
    page.type(gold, "99", Keys.ESCAPE)
    page.expect_value(gold, "5")
    page.type(gold, "6", Keys.ENTER)
    wait_for(lambda: hero(daemon, 7)["gold"] == 6)
    page.click("#player button", "Export")
    wait_for((tmp_path / "player-7.json").exists)
    assert json.loads((tmp_path / "player-7.json").read_text())["props"] == hero(daemon, 7)
    page.click("#close-players")

    page.click("#clients button", "Ann")
    page.click("#client button", "Data")
    page.element("#player", "In the world main")
    keep(daemon).call("Deposit", client=8, gold=1)
    page.expect_value(gold, "99")
    page.click("#player button", "Erase")
    page.answer("Erase Ann (8)?", "Erase")
    page.element("#player", "Nothing is stored for 8")
    assert ann.wait() != 0
    browser.get("about:blank")
    assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []


def test_a_paused_world_is_stepped_and_an_actor_spawned(page, daemon):
    page.visit().element("#legend button", "Crate")
    assert not page.element("#step button").is_enabled()
    page.click("#pause")
    page.element("#pause", "Resume")
    ticks = props_of(daemon, "Counter")["ticks"]
    page.type("#step-ticks", "90", Keys.ENTER)
    wait_for(lambda: props_of(daemon, "Counter")["ticks"] == ticks + 90)
    page.click("#spawn")
    page.select(".question select", "Marker")
    page.answer("Spawn an actor in main", "Spawn")
    page.element("#actor h2", "Marker")
    page.click("#save")
    page.element("#notice.error", "save.enabled")


def test_names_and_figures_are_whole_on_a_laptop_and_nothing_comes_from_outside(page, daemon):
    spawn(daemon, "Counter", noise_length=8, always_relevant=True)
    daemon.join()
    page.visit().element("#traffic .row", "Counter.noise")
    assert float(page.element("#tick-key span", "simulate").text.split()[-1]) >= 0
    page.element("#summary", "all clients1")
    page.element("#world-summary", "clients here1")
    for size in (1280, 720), (1024, 640):
        page.resize(*size)
        assert page.script(OVERFLOWING) == []
    page.click("#colouring [value=state]")
    page.element("#legend button", "dormant")
    loaded = page.script("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert loaded and all(url.startswith(f"http://{daemon.info['admin']}/") for url in loaded)


def test_it_draws_the_geometry_the_navigation_mesh_and_the_chosen_pawns_path(page, start_daemon):
    page.daemon = start_daemon("--game", "valley", "--set", "save.enabled=false")
    page.visit().element("#layers")
    outlined = 400 * 0.87 * min(page.element("#map").size.values()) / 64  # metres of ledge, once the hills are fitted
    page.expect_pixels(LEDGE, lambda count: 0.9 < count / outlined < 1.1)
    page.click("#zoom-out")
    page.expect_pixels(LEDGE, lambda count: 0.55 < count / outlined < 0.75)
    page.type("#below", "-1")
    page.expect_pixels(LEDGE, lambda count: count < 50)
    page.type("#below", Keys.BACKSPACE)
    page.expect_pixels(LEDGE, lambda count: count > outlined / 2)
    page.click("#show-geometry")
    page.expect_pixels(LEDGE, lambda count: count < 50)
    assert page.changes_sent() == [] and page.script(COUNT_COLOUR, *WALKABLE) < 500

    page.daemon.api("POST", f"{WORLD}/pause")
    hero = page.daemon.api("POST", f"{WORLD}/actors", {"class": "Hero", "props": {"location": {"y": -10}}})
    page.daemon.api("POST", f"{WORLD}/step", {"ticks": 25})
    page.expect_pixels(WALKABLE, lambda count: count > 50000)
    page.type("#search", "Grendel", Keys.ENTER)
    page.expect_pixels(PATH, lambda count: count > 40)
    page.click("#show-navigation")
    page.expect_pixels(WALKABLE, lambda count: count < 500)
    page.daemon.api("DELETE", f"{ACTORS}/{hero['id']}")
    page.daemon.api("POST", f"{WORLD}/step", {"ticks": 2})
    page.expect_pixels(PATH, lambda count: count == 0)
