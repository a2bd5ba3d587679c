<pipe>
  <rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" alphaBand="-1" classificationMin="0" classificationMax="1">
    <rastershader>
      <colorrampshader colorRampType="INTERPOLATED" classificationMode="1" minimumValue="0" maximumValue="1" clip="0">
        {% for colour in colours %}
        {% set value = loop.index0 / (loop.length - 1) %}
        <item value="{{ value }}" label="{{ value }}" color="{{ colour }}" alpha="255"/>
        {% endfor %}
      </colorrampshader>
    </rastershader>
  </rasterrenderer>
</pipe>
