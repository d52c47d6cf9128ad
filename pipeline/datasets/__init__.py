"""A site's tracks and labels as a re-identification dataset."""

from pipeline.datasets.exports import Exported, export_airport, export_market

__all__ = ["Exported", "export_airport", "export_market"]
