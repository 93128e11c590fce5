"""The pages. All hooks are on these blueprints, so that a posted run pays for none of them."""

from flask import Blueprint

from receiver.web.pages import frame, incidents, overview, runs, setup, sign_in

# Whatever is registered here is behind the sign-in.
_signed_in = Blueprint("in", __name__)
_signed_in.before_request(sign_in.require)
for _page in (overview, runs, incidents, setup):
    _signed_in.register_blueprint(_page.blueprint)
_signed_in.add_url_rule("/sign-out", view_func=sign_in.sign_out, methods=["POST"])

blueprint = Blueprint("pages", __name__, static_folder="../static", static_url_path="/static")
frame.attach(blueprint)
blueprint.register_blueprint(sign_in.blueprint)
blueprint.register_blueprint(_signed_in)
