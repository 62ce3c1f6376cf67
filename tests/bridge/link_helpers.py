"""Waiting on a client the way Blender's timer does."""

import time

from bodydouble.bridge.shot import Beat, Shot
from bodydouble.bridge.take import Chunk

# Only a test that has already failed waits this long.
PATIENCE = 60


def shot(prompt="walk", seed=0):
    return Shot((1, 10), seed=seed, beats=[Beat(prompt, (1, 10))])


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def events_until(client, wanted):
    """Poll until an event is ``wanted`` or the job ends."""
    events = []

    def arrived():
        events.extend(client.poll())
        return not client.busy or any(map(wanted, events))

    wait_until(arrived)
    return events


def finish(client):
    return events_until(client, lambda event: False)


def run(client, *arguments):
    client.submit(shot(*arguments))
    return finish(client)


def start_streaming(client, seed=0):
    client.submit(shot("endless", seed))
    events_until(client, lambda event: isinstance(event, Chunk))
    assert client.busy
