"""`[people]`: how tracks are linked into people."""

from pipeline.settings.section import Section


class PeopleSettings(Section):
    pass
