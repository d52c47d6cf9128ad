"""`retrace link`."""

from deploy.commands.options import SiteOption
from deploy.terminal import JsonFlag, print_json, say


def link(site: SiteOption, as_json: JsonFlag = False) -> None:
    """Link a site's tracks into people afresh, as after changing [people] in site.toml."""
    from pipeline.people import link_people

    linked = link_people(site)
    if as_json:
        print_json({"tracks": linked.tracks, "people": linked.people})
    else:
        say(f"Tracks: {linked.tracks}. People: {linked.people}.")
