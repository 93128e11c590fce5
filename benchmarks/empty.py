"""The web stack's limit: Flask, taking a post and doing nothing with it."""

from flask import Flask, request

app = Flask(__name__)


@app.post("/v1/runs")
def take() -> tuple[str, int]:
    request.get_data()
    return "{}", 201
