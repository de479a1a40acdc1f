from uuid import uuid4

from tests.support.spans import Run, get, post, send


def test_scores_may_come_before_their_run(project):
    run = Run()
    call = run.call()
    post(project, [], scores=[{"id": uuid4().hex, "trace_id": run.id, "name": "good", "value": True}])
    note = {"trace_id": run.id, "span_id": call["span_id"], "name": "note", "comment": "Too long"}
    made = project.api.post("scores", json=note).json()
    send(project, run)
    scores = {score["name"]: score for score in get(project, f"traces/{run.id}")["scores"]}
    assert scores["good"]["value"] is True
    assert scores["note"] == made

    assert project.api.delete(f"scores/{made['id']}").status_code == 204
    assert [score["name"] for score in get(project, "scores")["results"]] == ["good"]


def test_langsmith_feedback_finds_the_trace_of_a_run_whichever_comes_first(project):
    root, early, late = (str(uuid4()) for _ in range(3))

    def feedback(run_id):
        assert project.http.post(
            "/feedback", json={"id": str(uuid4()), "run_id": run_id, "key": "k", "score": 1}
        ).is_success
        project.drain()

    feedback(early)
    times = {"start_time": "2026-08-03T12:00:00Z", "end_time": "2026-08-03T12:00:01Z"}
    runs = [
        {"id": run, "trace_id": root, "parent_run_id": None if run == root else root, "name": "run", **times}
        for run in (root, early, late)
    ]
    assert project.http.post("/runs/batch", json={"post": runs}).is_success
    project.drain()
    feedback(late)
    feedback(root)
    assert len(get(project, f"traces/{root}")["scores"]) == 3
