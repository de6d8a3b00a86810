"""HTML templates. They escape everything that is put into them."""

from jinja2 import Environment, PackageLoader

TEMPLATES = Environment(
    loader=PackageLoader("regsim.views"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
