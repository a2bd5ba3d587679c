{% macro system() %}
<spatialrefsys>{% if crs %}<wkt>{{ crs.to_wkt() }}</wkt>{% endif %}</spatialrefsys>
{% endmacro %}
<qgis version="{{ version }}" projectname="{{ title }}">
  <title>{{ title }}</title>
  <projectCrs>{{ system() }}</projectCrs>
  <layer-tree-group>
    {% for layer in layers %}
    <layer-tree-layer id="rsmap_layer_{{ loop.index }}" name="{{ layer.title }}" source="{{ layer.source }}" providerKey="{{ layer.provider }}"
      checked="Qt::{{ 'Checked' if layer.shown else 'Unchecked' }}" expanded="{{ (layer.shown and layer.provider == 'gdal') | int }}"/>
    {% endfor %}
  </layer-tree-group>
  <mapcanvas name="theMapCanvas">
    <extent>{% for side, value in extent.items() %}<{{ side }}>{{ value }}</{{ side }}>{% endfor %}</extent>
    <destinationsrs>{{ system() }}</destinationsrs>
  </mapcanvas>
  <projectlayers>
    {% for layer in layers %}
    <maplayer type="{{ 'vector' if layer.provider == 'ogr' else 'raster' }}" labelsEnabled="1">
      <id>rsmap_layer_{{ loop.index }}</id>
      <datasource>{{ layer.source }}</datasource>
      <layername>{{ layer.title }}</layername>
      <srs>{{ system() }}</srs>
      <provider>{{ layer.provider }}</provider>
      {{ layer.style }}
    </maplayer>
    {% endfor %}
  </projectlayers>
  <properties>
    <Paths><Absolute type="bool">false</Absolute></Paths>
    <SpatialRefSys><ProjectionsEnabled type="int">1</ProjectionsEnabled></SpatialRefSys>
  </properties>
  <ProjectViewSettings>
    <DefaultViewExtent{{ extent | xmlattr }}>{{ system() }}</DefaultViewExtent>
  </ProjectViewSettings>
</qgis>
