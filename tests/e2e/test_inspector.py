"""The inspector, in headless Chromium."""

import json
import os
import shutil

import pytest
from crates import ACTORS, CRATES, WORLD, patch, props_of
from harness import wait_for
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.expected_conditions import alert_is_present

MARKUP = "<img src=x onerror=alert(1)>"
FIND = """return [...document.querySelectorAll(arguments[0])]
    .find((element) => element.checkVisibility() && element.textContent.includes(arguments[1]))"""
FLAGS = ["--headless=new", "--window-size=1200,800", "--disable-gpu", "--disable-dev-shm-usage",
         "--disable-background-networking", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Page:
    def __init__(self, browser, daemon):
        self.browser, self.daemon = browser, daemon

    def element(self, selector, text=""):
        """Waits for a visible element that has the text."""
        return wait_for(lambda: self.browser.execute_script(FIND, selector, text), f"{text!r} in {selector}")

    def type(self, selector, text):
        self.element(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER)

    def confirm(self, selector, text, agree=True):
        """Presses a button that asks first, and gives its question."""
        self.element(selector, text).click()
        dialog = wait_for(lambda: alert_is_present()(self.browser), "a question")
        question = dialog.text
        dialog.accept() if agree else dialog.dismiss()
        return question

    def pointer(self, x, y):
        """At that many pixels from the middle of the map."""
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(self.element("#map"), x, y)


@pytest.fixture(scope="module")
def page(start_shared_daemon, tmp_path_factory):
    """The map fits these four, so that "middle" is in the middle of it."""
    places = {"middle": (20, 0), "north": (20, 90), "south": (20, -90), "east": (40, 20)}
    actors = [{"class": "Crate", "name": name, "props": {"location": {"x": x, "y": y}, "label": MARKUP}}
              for name, (x, y) in places.items()]
    level = tmp_path_factory.mktemp("level") / "crates.json"
    level.write_text(json.dumps({"actors": actors + [{"class": "Counter"}]}))
    daemon = start_shared_daemon(*CRATES, "--level", level)
    daemon.join("--name", MARKUP)

    options = webdriver.ChromeOptions()
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):  # Chromium has no sandbox for root
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        page = Page(browser, daemon)
        browser.get(f"http://{daemon.info['admin']}/#token=wrong")
        page.element("#login-problem", "refused")
        assert "token" not in browser.current_url
        page.type("#token", (daemon.data / "admin.token").read_text().strip())
        page.element("#legend button", "Crate")
        yield page
        assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []


def choose_middle(page):
    page.element("#fit").click()
    page.pointer(0, 0).click().perform()
    page.element("#actor h2", "middle")


def test_the_map_pans_zooms_and_picks(page):
    choose_middle(page)
    page.pointer(-150, 50).click_and_hold().move_by_offset(80, 0).release().perform()
    page.element("#zoom-in").click()
    page.pointer(80, 0).click().perform()
    page.element("#actor h2", "No actor")
    page.pointer(120, 0).click().perform()
    page.element("#actor h2", "middle")


def test_properties_are_live_and_can_be_edited_and_functions_called(page):
    choose_middle(page)
    patch(page.daemon, "middle", grade="GRADE_FINE")
    wait_for(lambda: page.element("[data-property=grade] select").get_property("value") == "GRADE_FINE")
    page.type("[data-property=weight] input", "500")
    page.element("[data-property=weight] .error", "100")
    page.type("[data-property=weight] input", "40")
    wait_for(lambda: props_of(page.daemon, "middle")["weight"] == 40)
    page.type("[data-function=Load] input", "2")
    page.element("[data-function=Load] output", '42 {"before":40}')


def test_a_client_shows_what_it_holds_and_why_and_its_name_stays_text(page):
    choose_middle(page)
    page.element("#clients button", MARKUP).click()
    page.element("#client h3", MARKUP)
    page.element("#legend button", "2 of 4")
    page.element("#explain .reason", "current")
    page.element("[data-property=code] .name").click()
    page.element("#explain .reason", "condition")
    page.element("#explain h2", MARKUP)
    assert page.element("[data-property=label] input").get_property("value") == MARKUP
    assert page.browser.execute_script("return document.images.length") == 1  # the logo


def test_states_figures_and_pause(page):
    page.element("#traffic .row", "Counter.ticks")
    page.element("#tick-key", "simulate")
    page.element("#colouring [value=state]").click()
    page.element("#legend button", "dormant")
    page.element("#pause").click()
    page.element("#pause", "Resume")
    assert page.daemon.api("GET", WORLD)["paused"]


@pytest.mark.parametrize("verb, reason", [("Kick", "kicked by an operator"), ("Ban", "banned")])
def test_a_client_is_kicked_or_banned(page, verb, reason):
    name = f"To{verb}"
    player = page.daemon.join("--name", name)
    page.element("#clients button", name).click()
    page.element("#client h3", name)
    assert page.confirm("#client button", verb) == f"{verb} {name}?"
    player.expect("closed", reason=reason)
    wait_for(lambda: not page.browser.execute_script(FIND, "#client, #clients button", name), "its row to go")
    banned = [ban["client"] for ban in page.daemon.api("GET", "/v1/bans")["bans"]]
    assert (player.ready["client"] in banned) == (verb == "Ban")


def test_an_actor_is_destroyed_only_once_that_is_confirmed(page):
    page.element("#colouring [value=class]").click()
    page.element("#legend button", "Counter").click()
    [counter] = page.daemon.api("GET", f"{ACTORS}?class=Counter")["actors"]
    page.element("#actor button", counter["id"]).click()
    page.confirm("#actor button", "Destroy", agree=False)
    page.type("[data-property=noise_length] input", "3")
    wait_for(lambda: props_of(page.daemon, counter["id"])["noise_length"] == 3)
    assert page.confirm("#actor button", "Destroy") == f"Destroy Counter {counter['id']}?"
    page.element("#actor .note", "no longer in this world")
    assert page.daemon.api("GET", f"{ACTORS}?class=Counter")["actors"] == []


def test_nothing_is_loaded_from_outside(page):
    loaded = page.browser.execute_script("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert loaded and all(url.startswith(f"http://{page.daemon.info['admin']}/") for url in loaded)
