"""Starting, stopping, settings and the data folder."""

import json
import os
import signal
import stat

import pytest
from harness import BUILD, FREE_PORTS, ROOT, TROUPED, assert_fails, game, run

STAGE = ("--game", game("stage"))


@pytest.fixture
def trouped(tmp_path):
    return lambda *flags, **options: run(TROUPED, "--data", tmp_path / "data", *FREE_PORTS, *STAGE, *flags, **options)


def test_the_reference_page_is_current():
    page = "docs/operations/settings.md"
    assert run(TROUPED, "--reference").stdout == (ROOT / page).read_text(), f"run make {page}"


def test_help_names_every_promised_flag():
    result = run(TROUPED, "--help", env={"TROUPE_TICK_RATE": "wrong"})
    assert result.returncode == 0
    for flag in "config game level data listen public-address admin tick-rate max-clients threads set check".split():
        assert f"--{flag} " in result.stdout


def test_a_wrong_flag_is_wrong_usage(trouped):
    assert_fails(trouped("--tick-rat", "60"), 2, "--tick-rat", "--tick-rate")
    assert_fails(trouped("--tick-rate", "0"), 2, "1 to 240")
    assert_fails(trouped("--listen", "nowhere"), 2, "--listen", "nowhere")


def test_a_wrong_file_variable_or_game_setting_is_named(trouped, tmp_path):
    config = tmp_path / "troupe.ini"
    assert_fails(trouped("--config", config), 1, config)
    config.write_text("[net]\nrate_mx = 5000\n")
    assert_fails(trouped("--config", config), 1, f"{config}:2", "net.rate_max")
    assert_fails(trouped(env={"TROUPE_THREADS": "many"}), 1, "TROUPE_THREADS", "1 to 64")
    assert_fails(trouped("--set", "game.greting=hi"), 1, "greting", "greeting")
    assert_fails(trouped("--level", tmp_path / "absent.json"), 1, "absent.json")


def test_a_missing_or_foreign_module_is_named(trouped):
    for module in ("absent.so", "absent", ROOT / "LICENSE", BUILD / "lib/libtroupe-reflect.so"):
        assert_fails(trouped("--game", module), 1, module)


def test_a_port_or_data_folder_in_use_is_named_and_its_owner_undisturbed(start_daemon, trouped):
    first = start_daemon(*STAGE)
    assert_fails(trouped("--listen", first.info["listen"]), 1, first.info["listen"], "in use")
    assert_fails(trouped("--data", first.data), 1, first.data, "in use")
    first.join()


def test_check_validates_and_writes_nothing(trouped, tmp_path):
    assert trouped("--check").returncode == 0
    assert not (tmp_path / "data").exists()
    assert_fails(trouped("--check", "--set", "game.gravity=much"), 1, "gravity")


@pytest.mark.parametrize("name", ["key", "admin.token", "epoch.json"])
def test_a_damaged_file_stops_the_start_and_is_kept(trouped, tmp_path, name):
    path = tmp_path / "data" / name
    path.parent.mkdir()
    path.write_text("oops")
    assert_fails(trouped(), 1, path)
    assert path.read_text() == "oops"


def test_secrets_last_and_ids_never_repeat_even_after_a_crash(start_daemon):
    first = start_daemon(*STAGE)
    secrets = {path: path.read_text() for path in (first.data / "key", first.data / "admin.token")}
    assert all(stat.S_IMODE(path.stat().st_mode) == 0o600 for path in secrets)
    assert json.loads((first.data / "epoch.json").read_text()) == {"version": 1, "epoch": 1}
    ids = set(first.join().actors)
    first.stop(signal.SIGKILL)

    second = start_daemon(*STAGE, data=first.data)
    assert secrets == {path: path.read_text() for path in secrets}
    assert ids and not ids & set(second.join().actors)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_and_clients_are_told(start_daemon, number):
    daemon = start_daemon(*STAGE)
    player = daemon.join()
    assert daemon.stop(number) == 0
    assert "shutting down" in json.dumps(player.expect("closed"))
    assert not (daemon.data / "server.json").exists()


def test_sighup_applies_everything_or_nothing(start_daemon, tmp_path):
    config = tmp_path / "troupe.ini"
    config.write_text("[server]\nmax_clients = 1\n")
    daemon = start_daemon(*STAGE, "--config", config)
    daemon.join()

    def reload(text, outcome):
        config.write_text("[log]\nformat = json\n[server]\nmax_clients = 2\n" + text)
        daemon.signal(signal.SIGHUP)
        daemon.expect_log(outcome)

    reload("tick_rate = 60\n", "server.tick_rate cannot change without a restart")
    reload("catch_up_ticks = lots\n", f"{config}:5")
    assert_fails(daemon.troupe("join"), 1, "full")
    assert "{" not in daemon.stderr

    reload("", '"message":"reloaded')
    daemon.join("--name", 'A "quoted" name', "--client-id", "42")
    daemon.expect_log("quoted")
    line = json.loads(next(line for line in daemon.stderr.splitlines() if "quoted" in line))
    assert (line["level"], line["world"], line["client"]) == ("info", "main", "42")


def test_a_stuck_reader_of_the_log_holds_up_nothing(start_daemon):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    daemon = start_daemon(*STAGE, stderr=writer)
    daemon.join().expect_ticks()
    os.close(reader)
    os.close(writer)
    daemon.join().expect_ticks()


def test_the_manuals_example_file_is_valid(trouped, tmp_path):
    example = (ROOT / "docs/operations/operating.md").read_text().split("```ini\n")[1].split("```")[0]
    (tmp_path / "troupe.ini").write_text(example)
    result = trouped("--check", "--config", tmp_path / "troupe.ini")
    assert result.returncode == 0, result.stderr
