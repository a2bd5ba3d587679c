"""Land-cover maps from GeoTIFF scenes, with no training."""
