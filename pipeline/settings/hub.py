"""`[hub]`: how workers on other machines reach the site."""

from pipeline.settings.section import Section


class HubSettings(Section):
    pass
