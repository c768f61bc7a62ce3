"""Two sign-up pages, tested on real visitors.

pip install flask gunicorn
gunicorn --workers 3 signup_app:app
"""

import os
import secrets

from flask import Flask, make_response, request

from manyarms import Learner
from manyarms.policies import Thompson

PAGES = {
    "long form": "<h1>Tell us about yourself</h1><input name=name> <input name=email>",
    "short form": "<h1>Just your email</h1><input name=email>",
}

app = Flask(__name__)
learner = Learner(
    Thompson(),
    list(PAGES),
    store=os.environ.get("STORE", "sqlite:///signup.db"),
    window=float(os.environ.get("WINDOW", 3600)),  # seconds to sign up in
    floor=0.1,
    burn_in=100,
)


@app.get("/")
def visit():
    visitor = request.cookies.get("visitor", "")
    if not (visitor.isalnum() and len(visitor) <= 32):  # a first visit, or not a cookie of ours
        visitor = secrets.token_hex(16)
    try:
        decision = learner.choose(visitor=visitor)
    except ConnectionError:  # the database is down: show a page that is no part of the test
        return form(PAGES["long form"], "")
    response = make_response(form(PAGES[decision.arm], decision.id))
    response.set_cookie("visitor", visitor, max_age=90 * 86400, httponly=True, samesite="Lax")
    return response


@app.post("/signup")
def sign_up():
    # A real application would create the account here.
    try:
        learner.record(request.form.get("decision", ""), 1)
    except ValueError as refusal:  # sent twice, or too late: it must not count
        app.logger.info(refusal)
    except ConnectionError:
        return "Please try again in a moment.", 503
    return "Welcome!"


def form(page, decision):
    hidden = f'<input type=hidden name=decision value="{decision}">'
    return f"<form method=post action=/signup>{page}{hidden}<button>Sign up</button></form>"
