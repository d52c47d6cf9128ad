"""`[watches]`: when a watch fires, and who is told."""

from pipeline.settings.section import Section


class WatchSettings(Section):
    pass
