import json
import time

from websockets.sync.client import connect

from tenants.db import tenant
from tests.support.spans import Run, get, post
from traces.store import Writer


def feed(server, project):
    url = f"{server.url.replace('http', 'ws')}/ws/projects/{project.org}/{project.slug}/"
    return connect(url, additional_headers={"Authorization": f"Bearer {project.key}"})


def test_an_idle_feed_names_its_own_projects_changes(server, project, make_project):
    other = make_project()
    with feed(server, project) as socket:
        assert json.loads(socket.recv(30)) == {"type": "ready"}
        post(other, Run().events)
        time.sleep(5.5)  # redis-py drops a socket that is idle for five seconds
        run = Run(seconds=None)
        run.node("think", end=None)
        post(project, run.events)
        assert json.loads(socket.recv(30))["traces"] == [run.id]
    assert [span["status"] for span in get(project, f"traces/{run.id}")["spans"]] == ["running", "running"]


def test_a_lost_frame_makes_the_page_start_over(server, project):
    with feed(server, project) as socket:
        assert json.loads(socket.recv(30)) == {"type": "ready"}
        with tenant(project.id):
            Writer(project.id).finish()  # a commit that nobody announces
        assert json.loads(socket.recv(30)) == {"type": "ready"}
