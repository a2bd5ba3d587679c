<PAMDataset>
  <PAMRasterBand band="1">
    <GDALRasterAttributeTable tableType="thematic">
      {# GDAL's numbers for a column's type (0 integer, 2 text) and for its use. #}
      {% for name, type, usage in [("Value", 0, 5), ("Class", 2, 2), ("Red", 0, 6), ("Green", 0, 7), ("Blue", 0, 8), ("Alpha", 0, 9)] %}
      <FieldDefn index="{{ loop.index0 }}"><Name>{{ name }}</Name><Type>{{ type }}</Type><Usage>{{ usage }}</Usage></FieldDefn>
      {% endfor %}
      {% for row in rows %}
      <Row index="{{ loop.index0 }}">{% for value in row %}<F>{{ value }}</F>{% endfor %}</Row>
      {% endfor %}
    </GDALRasterAttributeTable>
  </PAMRasterBand>
</PAMDataset>
