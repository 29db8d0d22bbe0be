"""What must hold of the real daemon under load, whatever the machine's speed."""

import signal

from harness import BUILD, TROUPE, Process, game

CROWD = ("--game", game("bench"), "--set", "game.clients=41", "--set", "game.movers=400", "--set", "game.side=400",
         "--set", "game.stills=400", "--set", "game.still_hits_per_tick=2", "--tick-rate", 60)


def test_steady_ticks_allocate_nothing(start_daemon, tmp_path):
    counter = tmp_path / "counter"
    counter.write_bytes(bytes(8))
    daemon = start_daemon(*CROWD, env={"LD_PRELOAD": str(BUILD / "tests/count_allocations.so"),
                                       "ALLOCATION_COUNT_FILE": str(counter)})
    bots = daemon.adopt(Process(TROUPE, "bots", "--data", daemon.data, "--count", 40, "--json", "--progress"))
    bots.wait_until(lambda: '"open"' in bots.stdout, "every bot to join")
    player = daemon.join()
    assert any(counter.read_bytes()), "the counter is not in the daemon"

    # Buffers grow whenever a new peak is reached, so this waits for 60 ticks in a row. One allocation for each
    # packet, actor or tick would never allow that.
    since = {}

    def has_been_still():
        count, tick = counter.read_bytes(), player.events[-1].get("tick")
        return tick and tick - since.setdefault(count, tick) >= 60
    daemon.wait_until(has_been_still, "60 ticks without an allocation")
    assert bots.stop(signal.SIGINT) == 0


def test_the_crowd_verifies_on_two_threads_over_a_bad_network(start_daemon):
    # So many that the threads also share the comparing.
    daemon = start_daemon(*CROWD, "--set", "game.movers=1200", "--set", "game.side=650", "--threads", 2)
    report = daemon.bots("--count", 40, "--seconds", 1, "--loss", 10, "--latency", 60, "--jitter", 10, "--verify")
    assert report["verify"]["checked"] > 40 * 100
    assert report["verify"]["mismatches"] == 0


def test_a_crowd_that_leaves_together_takes_turns_and_keeps_no_newcomer_out(start_daemon):
    daemon = start_daemon("--max-clients", 60, "--set", "server.logins_per_tick=1")
    bots = daemon.adopt(Process(TROUPE, "bots", "--data", daemon.data, "--count", 60, "--json", "--progress"))
    bots.wait_until(lambda: '"open"' in bots.stdout, "every bot to join")
    first_tick = daemon.api("GET", "/v1/status")["tick"]
    assert bots.stop(signal.SIGINT) == 0
    daemon.join("--client-id", 1000)
    daemon.wait_until(lambda: len(daemon.api("GET", "/v1/clients")["clients"]) == 1, "the crowd to be gone")
    assert daemon.api("GET", "/v1/status")["tick"] - first_tick >= 58
