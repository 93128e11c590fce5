def test_the_demo_records_a_month_once_in_its_own_project(flightlog, query):
    shown = flightlog("demo").stdout
    totals = "SELECT project, count(*), count(DISTINCT logged_at::date) AS days, sum(total_cost) FROM run_log GROUP BY 1"
    (first,) = query(totals)
    assert first["project"] == "demo" and first["days"] >= 30 and first["sum"] > 0
    assert "4,250" in shown and "flagged" in shown and "clean" in shown
    assert not query("SELECT 1 FROM unsealed")

    assert "already recorded" in flightlog("demo").stdout
    assert query(totals) == [first]
