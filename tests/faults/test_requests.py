def test_a_model_plays_a_whole_trial(server, study, form):
    run = study(server.agent(form))

    assert run.trials["status", "cause"].rows() == [("finished", None)]
    assert run.sql("SELECT ended_by FROM wakes")["ended_by"].to_list() == ["end_wake"] * 2
    assert run.sql("SELECT count(*) FROM model_calls WHERE cost_usd > 0").item() == len(server.requests) == 6
    assert server.requests[2].ask.key in server.requests[3].ask.prompts[0]
