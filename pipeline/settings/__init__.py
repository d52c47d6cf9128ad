"""The settings in a site's `site.toml`, one module for each of its tables."""

from pipeline.settings.cameras import CameraSettings
from pipeline.settings.file import Settings, read_settings, settings_template
from pipeline.settings.vision import TrackingSettings

__all__ = ["CameraSettings", "Settings", "TrackingSettings", "read_settings", "settings_template"]
