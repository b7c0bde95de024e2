"""The page's addresses."""

import json
from typing import Any

from flask import Blueprint, Flask, Response, abort, current_app, redirect, render_template, request, url_for
from werkzeug.exceptions import HTTPException

import honestfit
from honestfit.app import jobs
from honestfit.app.controls import CONTROLS
from honestfit.app.desk import Desk, Work, stored
from honestfit.app.guard import UPLOAD_BYTES, guard
from honestfit.app.wording import Refusal, for_page, placed
from honestfit.app.workers import EXAMPLE, Task
from honestfit.core.errors import InputError
from honestfit.core.text import printable

PATIENCE = 1.0  # seconds before the screen of progress appears
FORM_BYTES = 50_000_000  # for the names of the ticked columns

pages = Blueprint("pages", __name__, static_folder="static")


def create_app(desk: Desk, host: str, key: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(DESK=desk, MAX_FORM_MEMORY_SIZE=FORM_BYTES)
    app.jinja_env.globals.update(
        CONTROLS=CONTROLS, jobs=jobs, zip=zip, UPLOAD_BYTES=UPLOAD_BYTES, version=honestfit.__version__
    )
    app.jinja_env.filters.update(for_page=for_page, printable=printable)
    guard(app, host, key)
    app.register_blueprint(pages, url_prefix=f"/{key}")
    return app


@pages.get("/")
def home() -> str:
    return render_template("home.html")


@pages.get("/new/<name>")
def new(name: str) -> Any:
    work = Work(jobs.JOBS.get(name) or abort(404), {})
    if "example" in request.args:
        work.values = _example()
    return redirect(url_for(".form", token=_desk().add(work)))


@pages.get("/form/<token>")
def form(token: str) -> str:
    work = _work(token)
    task = _desk().reading(work.values)
    if task and not task.over.wait(PATIENCE):
        return render_template("busy.html", token=token, job=work.job, task=task, title="Reading your file")
    return render_template(
        f"{work.job.name}.html",
        token=token,
        job=work.job,
        values=work.values,
        reading=task.answer if task else None,
        uploads=_desk().uploads,
        refusal=_refusal(work, task),
    )


@pages.post("/draft/<token>")
def draft(token: str) -> Any:
    """Each change is sent here, so that reloading loses nothing."""
    _work(token).values = _sent()
    return "", 204


@pages.post("/form/<token>")
def send(token: str) -> Any:
    desk, earlier = _desk(), _work(token)
    earlier.values = _sent()
    work = Work(earlier.job, _sent())
    files = {
        name: desk.keep(file.filename, file.stream) for name, file in request.files.items() if file.filename
    }
    if "data" in files or "samples" in files:  # these were chosen for other columns
        stale = ("predictors", "shapes", "event")
        work.values = {name: value for name, value in work.values.items() if not name.startswith(stale)}
    work.values |= files | (_example() if "example" in request.form else _changes())
    token = desk.add(work)

    task = desk.reading(work.values, retry=True)
    wants_run = "run" in request.form or ("answer" in request.form and earlier.call is not None)
    if not wants_run or files:
        place = next((name for name in files if name != "data"), None)
        return redirect(url_for(".form", token=token, _anchor=place), 303)
    if task:
        task.over.wait()
    if not (task and task.refusal):
        desk.start(work, task.answer.columns if task else [])
    return redirect(url_for(".result", token=token), 303)


@pages.get("/result/<token>")
def result(token: str) -> Any:
    work = _work(token)
    if work.run and not work.run.over.wait(PATIENCE):
        return render_template("busy.html", token=token, job=work.job, task=work.run, title="Working on it")
    if not work.run or work.run.refusal:
        return redirect(url_for(".form", token=token))

    from honestfit.report.plots import plots_of
    from honestfit.report.sections import sections

    study = _found(token).study
    model = sections(study.model) if hasattr(study, "model") else []
    return render_template(
        "result.html",
        token=token,
        job=work.job,
        call=work.call,
        sections=[*sections(study), *model],
        plots=plots_of(study),
        downloads=_downloads(work),
    )


@pages.get("/result/<token>/plot/<kind>.<any(svg, png):format>")
def plot(token: str, kind: str, format: str) -> Response:
    content = _found(token).content("plot", format, kind)
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    return Response(content, mimetype="image/svg+xml" if format == "svg" else "image/png", headers=policy)


@pages.get("/result/<token>/file/<what>.<format>")
def download(token: str, what: str, format: str) -> Response:
    if (what, format) not in _downloads(_work(token)):
        abort(404)
    headers = {"Content-Disposition": f"attachment; filename={what.removeprefix('save_')}.{format}"}
    content = _found(token).content(what, format, None)
    return Response(content, mimetype="application/octet-stream", headers=headers)


@pages.get("/progress/<token>")
def progress(token: str) -> dict[str, Any]:
    task = _task(token)
    return {"over": task.over.wait(0.3), **task.progress._asdict()}


@pages.post("/cancel/<token>")
def cancel(token: str) -> Any:
    _desk().workers.cancel(_task(token))
    return redirect(url_for(".form", token=token), 303)


@pages.app_errorhandler(HTTPException)
def failed(error: HTTPException) -> Any:
    words = "There is no such page." if error.code == 404 else error.description
    return render_template("problem.html", title=error.name, words=words), error.code


@pages.errorhandler(InputError)
def unavailable(error: InputError) -> str:
    return render_template("problem.html", title="That file cannot be made", words=for_page(str(error)))


def _desk() -> Desk:
    return current_app.config["DESK"]


def _work(token: str) -> Work:
    return _desk().works.get(token) or abort(404)


def _task(token: str) -> Task:
    work = _work(token)
    if work.run and not work.run.over.is_set():
        return work.run
    return _desk().reading(work.values) or work.run or abort(404)


def _refusal(work: Work, reading: Task | None) -> Refusal | None:
    """Of the data file, or else of the form, or else of its run."""
    if reading and reading.refusal:
        refusal = placed(reading.refusal, jobs.OF_READING, work.values)
        return refusal._replace(control="data") if refusal.control == "run" else refusal
    error = work.run.refusal if work.run else work.refusal
    return placed(error, {*work.job.in_view, *work.job.options}, work.values) if error else None


def _found(token: str) -> Any:
    run = _work(token).run
    return stored(run.answer) if run and run.answer else abort(404)


def _sent() -> dict[str, str]:
    """A browser sends a line break, as in a spreadsheet's header, as two characters."""
    return _only_uploads({name: value.replace("\r\n", "\n") for name, value in request.form.items()})


def _changes() -> dict[str, str]:
    """What the button that was pressed sets."""
    return _only_uploads(json.loads(request.form.get("set") or request.form.get("answer") or "{}"))


def _only_uploads(values: dict[str, str]) -> dict[str, str]:
    files = (value for name, value in values.items() if name in CONTROLS and CONTROLS[name].kind == "file")
    if any(token and token not in _desk().uploads for token in files):
        abort(400, "Only a file that was uploaded can be read.")
    return values


def _example() -> dict[str, str]:
    with EXAMPLE.open("rb") as file:
        return {"data": _desk().keep(EXAMPLE.name, file), "outcome": "relapse"}


def _downloads(work: Work) -> dict[tuple[str, str], str]:
    saves = set(work.job.saves)
    if work.call and work.call.keywords.keys() & set(jobs.OF_OUTSIDE_DATA):
        saves.add("outside_table")
    return {(what, format): label for (what, format), label in jobs.DOWNLOADS.items() if what in saves}
