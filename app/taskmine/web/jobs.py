"""Following and cancelling jobs."""

from fastapi import Request, Response
from sqlalchemy import select

from taskmine.jobs import queue
from taskmine.store.database import fetch
from taskmine.store.tables.jobs import Job
from taskmine.web.paging import Paged
from taskmine.web.routing import API, Db, api_router, page_router, redirect
from taskmine.web.schemas import JobReply, Page
from taskmine.web.templating import render

pages = page_router()
api = api_router("jobs")


def accepted(response: Response, job: Job) -> Job:
    """Answer a request that started long work."""
    response.headers["Location"] = f"{API}/jobs/{job.id}"
    return job


@pages.get("/jobs/{job_id}")
def job_page(request: Request, db: Db, job_id: int) -> Response:
    job = fetch(db, Job, job_id)
    if job.status == "done":
        return redirect(request, (job.result or {}).get("page", "/"))
    return render(request, "jobs/job.html", job=job)


@pages.get("/jobs/{job_id}/progress")
def progress_bar(request: Request, db: Db, job_id: int) -> Response:
    """The bar again, or a reload of the page that shows it once the job has ended."""
    job = fetch(db, Job, job_id)
    if job.active:
        return render(request, "jobs/progress.html", job=job)
    return Response(status_code=204, headers={"HX-Refresh": "true"})


@pages.post("/jobs/{job_id}/cancel")
def cancel_button(db: Db, job_id: int) -> Response:
    queue.cancel(db, fetch(db, Job, job_id))
    return Response(status_code=204, headers={"HX-Refresh": "true"})


@api.get("/jobs", response_model=Page[JobReply])
def list_jobs(db: Db, paging: Paged) -> object:
    return paging.of_query(db, select(Job).order_by(Job.id.desc()))


@api.get("/jobs/{job_id}", response_model=JobReply)
def get_job(db: Db, job_id: int) -> object:
    return fetch(db, Job, job_id)


@api.post("/jobs/{job_id}/cancel", response_model=JobReply)
def cancel_job(db: Db, job_id: int) -> object:
    job = fetch(db, Job, job_id)
    queue.cancel(db, job)
    return job
