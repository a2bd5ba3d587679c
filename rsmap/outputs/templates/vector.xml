{% set points = geometry == "POINT" %}
{% set kind = {"POINT": "marker", "LINESTRING": "line", "POLYGON": "fill"}[geometry] %}
{% macro symbol(name, colour, open) %}
<symbol name="{{ name }}" type="{{ kind }}" alpha="1">
  <layer class="Simple{{ kind | capitalize }}" enabled="1">
    <Option type="Map">
      {% if points %}
      <Option name="name" type="QString" value="{{ 'diamond' if open else 'circle' }}"/>
      <Option name="size" type="QString" value="{{ 3.6 if open else 2.6 }}"/>
      <Option name="color" type="QString" value="{{ colour | join(',') }},255"/>
      <Option name="outline_color" type="QString" value="0,0,0,255"/>
      <Option name="outline_width" type="QString" value="0.3"/>
      {% else %}
      {% if kind == "fill" %}
      <Option name="style" type="QString" value="b_diagonal"/>
      <Option name="color" type="QString" value="{{ colour | join(',') }},140"/>
      {% endif %}
      <Option name="outline_color" type="QString" value="{{ colour | join(',') }},255"/>
      <Option name="outline_width" type="QString" value="0.6"/>
      {% endif %}
    </Option>
  </layer>
</symbol>
{% endmacro %}
{% if classes is defined %}
<renderer-v2 type="categorizedSymbol" attr="{{ field }}">
  <categories>
    {% for name in classes %}
    <category symbol="{{ loop.index }}" value="{{ name }}" label="{{ name }}" render="true"/>
    {% endfor %}
    <category symbol="0" value="" label="to be labelled" render="true"/>
  </categories>
  <symbols>
    {{ symbol(0, colour, true) }}
    {% for class_colour in classes.values() %}{{ symbol(loop.index, class_colour, false) }}{% endfor %}
  </symbols>
</renderer-v2>
{% else %}
<renderer-v2 type="singleSymbol"><symbols>{{ symbol(0, colour, true) }}</symbols></renderer-v2>
{% endif %}
<labeling type="simple">
  <settings>
    <text-style fieldName="{{ label }}" isExpression="1" fontSize="9" fontWeight="50" textColor="{{ '0,0,0' if classes is defined else '140,0,110' }},255" textOpacity="1">
      <text-buffer bufferDraw="1" bufferSize="0.8" bufferColor="255,255,255,255" bufferOpacity="1"/>
    </text-style>
    <placement placement="{{ 2 if kind == 'line' else 0 }}" dist="{{ 2 if points else 0 }}"/>
    {# As an obstacle, a region would hide the labels of the spots that lie in it. #}
    <rendering drawLabels="1" obstacle="{{ points | int }}"/>
  </settings>
</labeling>
<fieldConfiguration>
  <field name="{{ field }}">
    <editWidget type="ValueMap">
      <config>
        <Option type="Map">
          <Option name="map" type="List">
            {# QGIS's stand-in for NULL. Without it, the first class would look chosen. #}
            <Option type="Map"><Option name="(none)" type="QString" value="{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"/></Option>
            {% for choice in choices %}
            <Option type="Map"><Option name="{{ choice }}" type="QString" value="{{ choice }}"/></Option>
            {% endfor %}
          </Option>
        </Option>
      </config>
    </editWidget>
  </field>
</fieldConfiguration>
