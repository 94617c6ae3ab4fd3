"""No page or read call makes a query for each row that it shows."""

from sqlalchemy import event

from tests.fixtures.app import small_log_csv

PATHS = [
    "/datasets",
    "/datasets/1",
    "/datasets/1/sessions",
    "/runs/1",
    "/runs/1?method=cohesion",
    "/runs/1/patterns.csv?method=cohesion",
    "/runs/1/sessions/0",
    "/runs/1/rankings",
    "/patterns/1",
    "/patterns/9",
    "/api/v1/datasets",
    "/api/v1/datasets/1/sessions",
    "/api/v1/jobs",
    "/api/v1/runs",
    "/api/v1/runs/1/patterns?method=cohesion",
    "/api/v1/patterns/1/sessions",
]


def test_queries_do_not_grow_with_rows(site):
    for sessions in range(120, 132):
        site.run(site.dataset(small_log_csv(sessions)))
    queries = []
    event.listen(site.engine, "before_cursor_execute", lambda *arguments: queries.append(arguments[2]))

    def most_repeats(path):
        queries.clear()
        assert site.owner.get(path).status_code == 200
        return max(map(queries.count, queries))

    assert [path for path in PATHS if most_repeats(path) > 6] == []
