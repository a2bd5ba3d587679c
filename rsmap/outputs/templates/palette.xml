<pipe>
  <rasterrenderer type="paletted" band="{{ band }}" opacity="1" alphaBand="-1">
    <colorPalette>
      {% for value, (label, colour, alpha) in entries.items() %}
      <paletteEntry value="{{ value }}" label="{{ label }}" color="{{ colour }}" alpha="{{ alpha }}"/>
      {% endfor %}
    </colorPalette>
  </rasterrenderer>
</pipe>
