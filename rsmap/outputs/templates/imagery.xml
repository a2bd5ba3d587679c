<pipe>
  <rasterrenderer type="multibandcolor" opacity="1" alphaBand="{{ alpha }}" redBand="{{ bands[0] }}" greenBand="{{ bands[1] }}" blueBand="{{ bands[2] }}">
    {% for channel in ("red", "green", "blue") %}
    <{{ channel }}ContrastEnhancement>
      <minValue>{{ black[loop.index0] }}</minValue>
      <maxValue>{{ white[loop.index0] }}</maxValue>
      <algorithm>StretchToMinimumMaximum</algorithm>
    </{{ channel }}ContrastEnhancement>
    {% endfor %}
  </rasterrenderer>
</pipe>
