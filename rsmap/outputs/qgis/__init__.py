"""What makes a result at home in QGIS: styles, the project and the Processing plugin."""
